/* The screens over a real worker thread, which these tests hold up at will. */
#include <poll.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "support/scene.h"
#include "ui/panes/panes.h"
#include "unit.h"

struct rig {
	struct scene scene;
	struct source source;
	struct analyser *analyser;
	struct queries queries;
	struct worker *worker;
	sem_t gate;
	sem_t stalled;
	sem_t save_gate;
};

static enum source_result stay_idle(struct source *source, struct record *record,
				    struct error *error)
{
	(void)record;
	(void)error;
	struct rig *rig = (void *)((char *)source - offsetof(struct rig, source));
	eventfd_t stalls = 0;
	if (source->live && eventfd_read(source->descriptor, &stalls) == 0) {
		sem_post(&rig->stalled);
		sem_wait(&rig->gate);
	}
	return source->live ? SOURCE_IDLE : SOURCE_END;
}

static void stop(struct source *source)
{
	source->live = false;
	eventfd_write(source->descriptor, 1);
}

static bool save_slowly(void *context, const char *path, struct sentence *note, struct error *error)
{
	(void)note;
	(void)path;
	(void)error;
	return sem_wait(context) == 0;
}

static bool ask_and_report(int32_t pid, struct dialogue *dialogue, struct error *error)
{
	dialogue->say(dialogue, "Plan", "Two pages will change.");
	if (!dialogue->ask(dialogue, "Go ahead?"))
		return error_set(error, "left %d alone", pid);
	dialogue->say(dialogue, "Verdict", "inconclusive");
	return true;
}

/* Steps whenever there is news, until the screen shows the text and no work is left. */
static void settle(struct rig *rig, const char *text)
{
	struct ui *ui = rig->scene.ui;
	for (ui_step(ui); ui_status(ui)->job_running || !scene_line(&rig->scene, text);
	     ui_step(ui)) {
		poll_list watched = {0};
		ui_watch(ui, &watched);
		/* The worker is always among them. */
		ck_assert_msg(ui_status(ui)->job_running || watched.count > 1,
			      "no \"%s\" on\n%.1800s", text, scene_screen(&rig->scene));
		poll(watched.items, watched.count, -1);
		ARRAY_FREE(&watched);
		ui_receive(ui);
	}
}

static void rig_init(struct rig *rig)
{
	struct error error;
	scene_init(&rig->scene);
	sem_init(&rig->gate, 0, 0);
	sem_init(&rig->stalled, 0, 0);
	sem_init(&rig->save_gate, 0, 0);
	rig->source = (struct source){.next = stay_idle,
				      .stop = stop,
				      .descriptor = eventfd(0, EFD_NONBLOCK),
				      .live = true};
	rig->analyser = analyser_new(&rig->source, NULL,
				     &(struct analyser_options){.profile.inline_frames = false});
	rig->queries = (struct queries){.profile = analyser_profile(rig->analyser)};
	scene_add_run(rig->queries.profile);
	rig->worker = worker_start(rig->analyser, &error);
	static const struct trial_subject TRIAL = {ask_and_report};
	scene_open(&rig->scene,
		   (struct ui_options){.worker = rig->worker,
				       .queries = &rig->queries,
				       .live = true,
				       .subjects = {{&TRIAL_VIEW, &TRIAL}},
				       .save = save_slowly,
				       .context = &rig->save_gate},
		   120, 30);
	settle(rig, "sort_rows");
}

/* Starts a job that cannot end before the gate opens. */
static void start_slow_job(struct rig *rig)
{
	eventfd_write(rig->source.descriptor, 1);
	sem_wait(&rig->stalled);
	ui_tick(rig->scene.ui);
	ui_step(rig->scene.ui);
}

static void rig_deinit(struct rig *rig)
{
	struct error error;
	ck_assert(worker_stop(rig->worker, &error));
	scene_deinit(&rig->scene);
	queries_deinit(&rig->queries);
	analyser_free(rig->analyser);
	close(rig->source.descriptor);
}

START_TEST(keys_typed_during_a_slow_job_act_in_order_on_the_right_rows)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig);
	start_slow_job(&rig);
	scene_press(&rig.scene, "<Down><Down>");
	ck_assert_ptr_nonnull(strstr(scene_line(&rig.scene, "▸"), "_M_realloc_insert"));
	scene_press(&rig.scene, "/parse<Enter>f<Esc>s<Down>");
	ASSERT_SHOWS(&rig.scene, "updating");
	ASSERT_SHOWS(&rig.scene, "sort_rows");
	sem_post(&rig.gate);
	settle(&rig, "Focus function parse_row");
	ASSERT_HIDES(&rig.scene, "updating");
	ck_assert_ptr_nonnull(strstr(scene_line(&rig.scene, "▸"), "_start"));
}
END_TEST

START_TEST(views_switch_during_a_slow_job_and_quitting_waits_only_for_a_save)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig);
	start_slow_job(&rig);
	scene_press(&rig.scene, "wslow.data<Enter>2");
	ASSERT_SHOWS(&rig.scene, "[2 Flame]");
	scene_press(&rig.scene, "<Down>q");
	ck_assert(ui_status(rig.scene.ui)->quit && !ui_done(rig.scene.ui));
	sem_post(&rig.gate);
	sem_post(&rig.save_gate);
	settle(&rig, "Saved");
	ck_assert(ui_done(rig.scene.ui));
}
END_TEST

START_TEST(the_trial_asks_first)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig);
	scene_press(&rig.scene, "H");
	settle(&rig, "Go ahead?");
	ASSERT_SHOWS(&rig.scene, "Two pages will change.");
	scene_press(&rig.scene, "n");
	settle(&rig, "left 4121 alone");
	scene_press(&rig.scene, "<Esc>H");
	settle(&rig, "Go ahead?");
	scene_press(&rig.scene, "y");
	settle(&rig, "The trial is over.");
	ASSERT_SHOWS(&rig.scene, "inconclusive");
	/* Leaving the pane is a no, and quitting does not wait for an answer. */
	scene_press(&rig.scene, "<Esc>H");
	settle(&rig, "Go ahead?");
	scene_press(&rig.scene, "<Esc>Hy");
	settle(&rig, "left 4121 alone");
	scene_press(&rig.scene, "<Esc>H");
	settle(&rig, "Go ahead?");
}
END_TEST

START_TEST(a_finding_is_announced_outside_its_view)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig);
	ui_tick(rig.scene.ui);
	settle(&rig, "7 Findings!");
	scene_click(&rig.scene, 3, 28);
	settle(&rig, "[7 Findings]");
}
END_TEST

UNIT_TESTS(keys_typed_during_a_slow_job_act_in_order_on_the_right_rows,
	   views_switch_during_a_slow_job_and_quitting_waits_only_for_a_save, the_trial_asks_first,
	   a_finding_is_announced_outside_its_view)
