#include <stdio.h>
#include <unistd.h>

#include "ui/frame/state.h"

/* A view that comes to the top may hold rows from an earlier moment. */
static void catch_up(struct ui *ui)
{
	if (ui_scope(ui)->now_ns != ui->now_ns || ui->job_running)
		jobs_outdate(ui, ui_view(ui), OUTCOME_RELOAD);
}

void ui_open(struct ui *ui, enum view_id id)
{
	size_t depth = 0;
	if (id == ui_view(ui))
		return;
	while (id >= VIEW_TAB_COUNT && depth <= ui->depth && ui->open[depth] != id)
		depth++;
	ui->depth = depth;
	ui->open[depth] = id;
	catch_up(ui);
}

void ui_annotate(struct ui *ui, uint32_t function)
{
	ui->view_options.function = function;
	ui->pending_reset = VIEW_ANNOTATE;
	ui_open(ui, VIEW_ANNOTATE);
}

void ui_open_manual(struct ui *ui, const char *section)
{
	snprintf(ui->manual_section, sizeof ui->manual_section, "%s", section);
	ui->pending_reset = VIEW_MANUAL;
	ui_open(ui, VIEW_MANUAL);
}

void ui_try_huge_pages(struct ui *ui, int32_t pid)
{
	const struct ui_hooks *hooks = &ui->options.hooks;
	struct error error = {0};
	if (!hooks->try_huge_pages || !ui->options.live || ui->status.ended) {
		ui_say(ui, STYLE_WARNING,
		       "Huge pages can be tried only on a target that is running.");
		return;
	}
	if (!ui->trial || conversation_transcript(ui->trial)->done) {
		conversation_free(ui->trial);
		ui->trial = conversation_start(hooks->try_huge_pages, pid, &error);
		ui->pending_reset = VIEW_TRIAL;
	}
	if (ui->trial)
		ui_open(ui, VIEW_TRIAL);
	else
		ui_say(ui, STYLE_BAD, "%s", error.message);
}

static void go_back(struct ui *ui)
{
	struct slot *slot = &ui->slots[ui_view(ui)];
	if (slot->search[0]) {
		slot->search[0] = '\0';
		jobs_outdate(ui, ui_view(ui), OUTCOME_RELOAD);
	} else if (ui->depth) {
		ui->depth--;
		catch_up(ui);
	} else {
		selecting_undo(ui);
	}
}

static void toggle_pane(struct ui *ui, enum view_id id)
{
	if (ui_view(ui) == id) {
		go_back(ui);
		return;
	}
	ui->pending_reset = id;
	ui_open(ui, id);
}

static void start_save(struct ui *ui, const char *unused)
{
	(void)unused;
	free(ui->save_path);
	ui->save_path = ui->path_in_question;
	ui->path_in_question = NULL;
	ui_say(ui, STYLE_PLAIN, "Saving to %s…", ui->save_path);
}

static void save_as(struct ui *ui, const char *path)
{
	const char *home = getenv("HOME");
	const char *recording = ui->status.sink_failed ? NULL : ui->options.recording;
	const bool at_home = home && strncmp(path, "~/", 2) == 0;
	free(ui->path_in_question);
	ui->path_in_question = memory_format("%s%s", at_home ? home : "", path + at_home);
	if (strcmp(path, "-") == 0) {
		ui_say(ui, STYLE_WARNING, "Standard output is the screen. Give a file's name.");
	} else if (recording && strcmp(recording, path) == 0) {
		ui_say(ui, STYLE_WARNING, "The run is already being recorded to %s.", path);
	} else if (access(ui->path_in_question, F_OK) == 0) {
		AUTO_FREE char *question = memory_format("Replace %s?", path);
		ui_confirm(ui, question, start_save);
	} else {
		start_save(ui, NULL);
	}
}

static void toggle_pause(struct ui *ui)
{
	if (ui->status.ended && !ui->paused) {
		ui_say(ui, STYLE_PLAIN, "The run is over, so there is nothing to pause.");
		return;
	}
	ui->paused = !ui->paused;
	ui->tick_due = !ui->paused;
}

/* Pages knows which process the hot code belongs to. */
static void forward_to_pages(struct ui *ui, const struct keystroke *input)
{
	if (ui_view(ui) == VIEW_PAGES)
		return;
	ui_open(ui, VIEW_PAGES);
	ui->forwarded = *input;
}

static void act_on_profile(struct ui *ui, const struct keystroke *input)
{
	switch (input->action) {
	case ACTION_VIEW:
		ui_open(ui, input->key - '1');
		break;
	case ACTION_NEXT_VIEW:
		ui_open(ui, (ui->open[0] + 1) % VIEW_TAB_COUNT);
		break;
	case ACTION_PREVIOUS_VIEW:
		ui_open(ui, (ui->open[0] + VIEW_TAB_COUNT - 1) % VIEW_TAB_COUNT);
		break;
	case ACTION_PAUSE:
		toggle_pause(ui);
		break;
	case ACTION_FOCUS:
		ui_say(ui, STYLE_PLAIN, "Select a function, object, thread or page to focus on.");
		break;
	case ACTION_ANNOTATE:
		ui_say(ui, STYLE_PLAIN, "Select a function to annotate, in Functions or Flame.");
		break;
	case ACTION_HUGE_PAGES:
		forward_to_pages(ui, input);
		break;
	case ACTION_SAVE:
		if (ui->options.hooks.save)
			ui_prompt(ui, "Save to", "perf.data", save_as);
		break;
	case ACTION_OUTPUT:
		if (ui->options.has_output)
			toggle_pane(ui, VIEW_OUTPUT);
		else
			ui_say(ui, STYLE_PLAIN,
			       "Only a command that ptop started has output here.");
		break;
	default:
		selecting_act(ui, input->action);
	}
}

void commands_act(struct ui *ui, const struct keystroke *input)
{
	const struct view *view = view_of(ui_view(ui));
	switch (input->action) {
	case ACTION_BACK:
		go_back(ui);
		break;
	case ACTION_SEARCH:
		if (view->searches)
			prompt_search(ui);
		else
			ui_say(ui, STYLE_PLAIN, "This view has nothing to search.");
		break;
	case ACTION_HELP:
		toggle_pane(ui, VIEW_HELP);
		break;
	case ACTION_MANUAL:
		if (ui_view(ui) == VIEW_MANUAL)
			go_back(ui);
		else
			ui_open_manual(ui, view->manual_section);
		break;
	case ACTION_REDRAW:
		ui->repaint = true;
		break;
	case ACTION_QUIT:
		ui->quit = true;
		break;
	default:
		if (ui_has_profile(ui))
			act_on_profile(ui, input);
	}
}
