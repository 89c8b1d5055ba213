#include <limits.h>
#include <stdio.h>

#include "core/base/text.h"
#include "ui/frame/state.h"

static void start(struct ui *ui, enum prompt_kind kind, const char *question,
		  const char *suggestion, ui_answer *answered)
{
	struct prompt *prompt = &ui->prompt;
	prompt_deinit(prompt);
	*prompt = (struct prompt){.kind = kind, .answered = answered};
	buffer_append_text(&prompt->question, question);
	buffer_append_text(&prompt->suggestion, suggestion);
}

void ui_prompt(struct ui *ui, const char *question, const char *suggestion, ui_answer *answered)
{
	start(ui, PROMPT_TEXT, question, suggestion, answered);
}

void ui_confirm(struct ui *ui, const char *question, ui_answer *answered)
{
	start(ui, PROMPT_CONFIRM, question, "", answered);
}

static void set_search(struct ui *ui, const char *text)
{
	char *search = ui->slots[ui_view(ui)].search;
	if (strcmp(search, text) == 0)
		return;
	snprintf(search, SEARCH_BYTES, "%s", text);
	jobs_outdate(ui, ui_view(ui), OUTCOME_RELOAD);
}

void prompt_search(struct ui *ui)
{
	start(ui, PROMPT_SEARCH, "Search", "", NULL);
	set_search(ui, "");
}

void prompt_deinit(struct prompt *prompt)
{
	buffer_deinit(&prompt->question);
	buffer_deinit(&prompt->suggestion);
	buffer_deinit(&prompt->typed);
	*prompt = (struct prompt){0};
}

bool prompt_edit(struct buffer *typed, uint32_t key, size_t limit_bytes)
{
	enum {
		LONGEST_CHARACTER = 4
	};
	if (key == INPUT_BACKSPACE) {
		while (typed->count && (typed->items[--typed->count] & 0xc0) == 0x80)
			continue;
	} else if (key == INPUT_CONTROL('U') || key == INPUT_CONTROL('W')) {
		typed->count = 0;
	} else if (key < ' ' || key >= INPUT_UP) {
		return false;
	} else if (typed->count + LONGEST_CHARACTER < limit_bytes) {
		text_append_character(typed, key);
	}
	return true;
}

static void answer(struct ui *ui)
{
	/* The answer may lead to the next question. */
	CLEANUP(prompt_deinit) struct prompt prompt = ui->prompt;
	ui->prompt = (struct prompt){0};
	if (prompt.answered)
		prompt.answered(
			ui, buffer_text(prompt.typed.count ? &prompt.typed : &prompt.suggestion));
}

void prompt_input(struct ui *ui, const struct keystroke *input)
{
	struct prompt *prompt = &ui->prompt;
	const bool searching = prompt->kind == PROMPT_SEARCH;
	if (prompt->kind == PROMPT_CONFIRM) {
		if (input->key == 'y' || input->key == 'Y')
			answer(ui);
		else
			prompt_deinit(prompt);
	} else if (input->key == INPUT_ENTER) {
		answer(ui);
	} else if (input->key == INPUT_ESCAPE ||
		   (searching && input->key == INPUT_BACKSPACE && !prompt->typed.count)) {
		prompt_deinit(prompt);
		if (searching)
			set_search(ui, "");
	} else if (prompt_edit(&prompt->typed, input->key, searching ? SEARCH_BYTES : PATH_MAX)) {
		if (searching)
			set_search(ui, buffer_text(&prompt->typed));
	} else if (searching) {
		/* An arrow keeps the search and moves among what it found. */
		prompt_deinit(prompt);
		ui->forwarded = *input;
	}
}

void prompt_draw(struct ui *ui, struct area line)
{
	struct prompt *prompt = &ui->prompt;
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
		draw_text(&line, STYLE_DIM, buffer_text(&prompt->suggestion));
	const char *keys = "Enter accepts   Esc cancels ";
	if (line.width > draw_width(line, keys))
		draw_at_end(&line, STYLE_DIM, keys);
}
