#include "ui/frame/prompt.h"

#include <limits.h>

#include "ui/view.h"

void prompt_start(struct prompt *prompt, enum prompt_kind kind, const char *question,
		  const char *suggestion, prompt_answer *answered, void *context)
{
	prompt_deinit(prompt);
	*prompt = (struct prompt){
		.kind = kind, .suggestion = suggestion, .answered = answered, .context = context};
	buffer_append_text(&prompt->question, question);
}

void prompt_deinit(struct prompt *prompt)
{
	buffer_deinit(&prompt->question);
	buffer_deinit(&prompt->typed);
	*prompt = (struct prompt){0};
}

static void finish(struct prompt *prompt)
{
	/* The answer may lead to the next question. */
	CLEANUP(prompt_deinit) struct prompt asked = *prompt;
	*prompt = (struct prompt){0};
	asked.answered(asked.context,
		       asked.typed.count ? buffer_text(&asked.typed) : asked.suggestion);
}

bool prompt_input(struct prompt *prompt, uint32_t key)
{
	const bool searching = prompt->kind == PROMPT_SEARCH;
	const bool confirming = prompt->kind == PROMPT_CONFIRM;
	if (confirming ? key == 'y' || key == 'Y' : key == INPUT_ENTER) {
		finish(prompt);
	} else if (searching &&
		   (key == INPUT_ESCAPE || (key == INPUT_BACKSPACE && !prompt->typed.count))) {
		prompt->typed.count = 0;
		finish(prompt);
	} else if (confirming || key == INPUT_ESCAPE) {
		prompt_deinit(prompt);
	} else if (input_edit_text(&prompt->typed, key, searching ? SEARCH_BYTES : PATH_MAX)) {
		if (searching)
			prompt->answered(prompt->context, buffer_text(&prompt->typed));
	} else if (searching) {
		prompt_deinit(prompt);
		return false;
	}
	return true;
}

void prompt_draw(struct prompt *prompt, struct area line)
{
	draw_gap(&line, 1);
	if (prompt->kind == PROMPT_CONFIRM) {
		const char *keys = " [y/N]";
		const int room = line.width - (int)strlen(keys);
		const char *question = buffer_text(&prompt->question);
		draw_left(&line, MIN(room, draw_width(line, question)), STYLE_WARNING, question);
		draw_text(&line, STYLE_KEY, keys);
		return;
	}
	draw_format(&line, STYLE_KEY, "%s: ", buffer_text(&prompt->question));
	const char *typed = buffer_text(&prompt->typed);
	while (*typed && (draw_width(line, typed) >= line.width || (*typed & 0xc0) == 0x80))
		typed++;
	draw_text(&line, STYLE_PLAIN, typed);
	draw_text(&line, STYLE_ACCENT, "▏");
	if (!prompt->typed.count)
		draw_text(&line, STYLE_DIM, prompt->suggestion);
	const char *keys = "Enter accepts   Esc cancels ";
	if (line.width > draw_width(line, keys))
		draw_at_end(&line, STYLE_DIM, keys);
}
