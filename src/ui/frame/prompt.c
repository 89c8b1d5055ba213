#include "ui/frame/prompt.h"

#include "ui/view.h"

static void finish(struct prompt *prompt)
{
	/* The answer may lead to the next question. */
	const struct prompt asked = *prompt;
	prompt->kind = PROMPT_NONE;
	asked.answered(asked.context, asked.typed[0] ? asked.typed : asked.suggestion);
}

bool prompt_input(struct prompt *prompt, uint32_t key)
{
	const bool searching = prompt->kind == PROMPT_SEARCH;
	const bool confirming = prompt->kind == PROMPT_CONFIRM;
	if (confirming ? key == 'y' || key == 'Y' : key == INPUT_ENTER) {
		finish(prompt);
	} else if (searching &&
		   (key == INPUT_ESCAPE || (key == INPUT_BACKSPACE && !prompt->typed[0]))) {
		prompt->typed[0] = '\0';
		finish(prompt);
	} else if (confirming || key == INPUT_ESCAPE) {
		prompt->kind = PROMPT_NONE;
	} else if (input_edit_text(prompt->typed, searching ? SEARCH_BYTES : PATH_MAX, key)) {
		if (searching)
			prompt->answered(prompt->context, prompt->typed);
	} else if (searching) {
		prompt->kind = PROMPT_NONE;
		return false;
	}
	return true;
}

void prompt_draw(const struct prompt *prompt, struct area line)
{
	draw_gap(&line, 1);
	if (prompt->kind == PROMPT_CONFIRM) {
		const char *keys = " [y/N]";
		const int room = line.width - (int)strlen(keys);
		const char *question = prompt->question.text;
		draw_left(&line, MIN(room, draw_width(line, question)), STYLE_WARNING, question);
		draw_text(&line, STYLE_KEY, keys);
		return;
	}
	draw_format(&line, STYLE_KEY, "%s: ", prompt->question.text);
	const char *typed = prompt->typed;
	while (*typed && (draw_width(line, typed) >= line.width || (*typed & 0xc0) == 0x80))
		typed++;
	draw_text(&line, STYLE_PLAIN, typed);
	draw_text(&line, STYLE_ACCENT, "▏");
	if (!prompt->typed[0])
		draw_text(&line, STYLE_DIM, prompt->suggestion);
	const char *keys = "Enter accepts   Esc cancels ";
	if (line.width > draw_width(line, keys))
		draw_at_end(&line, STYLE_DIM, keys);
}
