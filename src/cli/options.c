#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>

#include "cli/option_table.h"
#include "cli/views.h"
#include "core/base/text.h"

/* getopt's codes: an operand, and where the options without a letter start. */
enum {
	OPERAND = 1,
	FIRST_LONG_CODE = 256,
	MOST_OPTIONS = 64
};

struct parser {
	struct options *options;
	struct error *error;
	char **arguments;
	const struct option_entry *last; /* The option just before, whose value may go on. */
	const struct option_entry *sampling;
	size_t operand_count;
};

void options_list_choices(const char *const *choices, struct buffer *out)
{
	for (size_t index = 0; choices[index]; index++)
		buffer_format(out, "%s%s",
			      !index               ? ""
			      : choices[index + 1] ? ", "
						   : " or ",
			      choices[index]);
}

bool options_choose(const char *option, const char *value, const char *const *choices,
		    size_t *chosen, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer listed = {0};
	struct suggestion suggestion = {.typed = value};
	for (*chosen = 0; choices[*chosen]; ++*chosen) {
		if (!value || strcmp(value, choices[*chosen]) == 0)
			return true;
		suggestion_offer(&suggestion, choices[*chosen]);
	}
	options_list_choices(choices, &listed);
	if (suggestion.nearest)
		return error_usage(error, "there is no %s '%s'. Did you mean %s?", option, value,
				   suggestion.nearest);
	return error_usage(error, "there is no %s '%s'. Use %s.", option, value,
			   buffer_text(&listed));
}

static bool refuse_option(const struct parser *parser, const char *argument)
{
	if (!text_starts_with(argument, "--") ||
	    (optopt > 0 && optopt < FIRST_LONG_CODE && !strchr(argument, '=')))
		return error_usage(parser->error, "unknown option -%c. `ptop --help` lists them.",
				   optopt);
	AUTO_FREE char *name = memory_format("%.*s", (int)strcspn(argument + 2, "="), argument + 2);
	struct suggestion suggestion = {.typed = name};
	for (const struct option_entry *option = OPTIONS; option->name; option++)
		suggestion_offer(&suggestion, option->name);
	if (suggestion.nearest && strcmp(suggestion.nearest, name) == 0)
		return error_usage(parser->error, "--%s takes no value.", name);
	if (suggestion.nearest)
		return error_usage(parser->error, "unknown option --%s. Did you mean --%s?", name,
				   suggestion.nearest);
	return error_usage(parser->error, "unknown option --%s. `ptop --help` lists them.", name);
}

static struct label spelling_of(const struct option_entry *option)
{
	return option->letter ? label_of("-%c", option->letter) : label_of("--%s", option->name);
}

static bool take_option(struct parser *parser, const struct option_entry *option, const char *value)
{
	const char *command = COMMANDS[parser->options->command].name;
	if (!(option->commands & 1U << parser->options->command))
		return error_usage(
			parser->error,
			"`ptop%s%s` does not take %s. `ptop %s --help` lists what does apply.",
			*command ? " " : "", command, spelling_of(option).text,
			*command ? command : "report");
	const char *expected = option->set(parser->options, value);
	if (expected)
		return error_usage(parser->error, "%s needs %s, not '%s'.",
				   spelling_of(option).text, expected, value);
	parser->last = option;
	if (option->for_sampling)
		parser->sampling = option;
	return true;
}

static bool take_command(struct parser *parser, char **words)
{
	struct target *target = &parser->options->recorder.target;
	const enum command command = parser->options->command;
	if (!strstr(COMMANDS[command].operands, "TARGET"))
		return error_usage(parser->error, "`ptop %s` does not take '%s'.",
				   COMMANDS[command].name, words[0]);
	/* With -a, -C or -G the command only decides how long sampling lasts, as in perf. */
	if (target->kind != TARGET_NONE && target->kind != TARGET_CPUS)
		return error_usage(
			parser->error,
			"'%s' would be a second target. To stop after a while, use --duration.",
			words[0]);
	if (target->kind == TARGET_NONE)
		target->kind = TARGET_COMMAND;
	target->command = words;
	return true;
}

static bool refuse_command(const struct parser *parser, const char *word)
{
	struct suggestion suggestion = {.typed = word};
	for (size_t command = 1; command < COMMAND_COUNT; command++)
		suggestion_offer(&suggestion, COMMANDS[command].name);
	if (!word[strspn(word, "0123456789")])
		return error_usage(parser->error,
				   "unknown command '%s'. To profile that process: ptop -p %s",
				   word, word);
	if (suggestion.nearest && strcmp(suggestion.nearest, word) == 0)
		return error_usage(parser->error, "the command comes first: ptop %s OPTIONS", word);
	if (suggestion.nearest)
		return error_usage(parser->error, "unknown command '%s'. Did you mean %s?", word,
				   suggestion.nearest);
	return error_usage(parser->error,
			   "unknown command '%s'. To profile a program: ptop -- %s. To open a "
			   "recording: ptop -i %s",
			   word, word, word);
}

/* `-p $(pidof x)` and `-g fp` go on in the words that follow. */
static bool continues_option(const struct option_entry *option, const char *word)
{
	if (!option)
		return false;
	if (option->letter == 'g')
		return strcmp(word, "fp") == 0 || strcmp(word, "none") == 0 ||
		       strcmp(word, "dwarf") == 0 || text_starts_with(word, "dwarf,");
	return (option->letter == 'p' || option->letter == 't') && *word &&
	       !word[strspn(word, "0123456789,")];
}

static bool reads_by_default(const struct options *options)
{
	return options->command == COMMAND_REPORT || options->command == COMMAND_EXPORT;
}

static bool take_operand(struct parser *parser, char **words, bool after_dashes)
{
	struct options *options = parser->options;
	if (!after_dashes && continues_option(parser->last, words[0]))
		return take_option(parser, parser->last, words[0]);
	parser->last = NULL;
	const size_t wanted =
		options->command == COMMAND_DIFF ? 2 : options->command == COMMAND_LIST;
	if (parser->operand_count < wanted) {
		options->operands[parser->operand_count++] = words[0];
		return true;
	}
	if (options->command == COMMAND_SCREENS && !after_dashes)
		return refuse_command(parser, words[0]);
	/* As in perf, record needs no dashes. Elsewhere the word may be meant as a file. */
	if (!after_dashes && reads_by_default(options))
		return error_usage(
			parser->error,
			"what is '%s'? Put -i before a recording, or -- before a command.",
			words[0]);
	return take_command(parser, words);
}

static const struct option_entry *option_of(int code)
{
	const struct option_entry *option = OPTIONS + MAX(code - FIRST_LONG_CODE, 0);
	while (code < FIRST_LONG_CODE && option->letter != code)
		option++;
	return option;
}

static bool take_arguments(struct parser *parser, int count)
{
	struct option long_options[MOST_OPTIONS] = {0};
	CLEANUP(buffer_deinit) struct buffer letters = {0};
	buffer_append_text(&letters, "-:");
	for (int index = 0; OPTIONS[index].name; index++) {
		const struct option_entry *option = &OPTIONS[index];
		long_options[index] = (struct option){option->name, option->value != NULL, NULL,
						      FIRST_LONG_CODE + index};
		if (option->letter)
			buffer_format(&letters, "%c%s", option->letter, option->value ? ":" : "");
	}
	char **arguments = parser->arguments;
	const struct target *target = &parser->options->recorder.target;
	for (int code;
	     !target->command && (code = getopt_long(count, arguments, buffer_text(&letters),
						     long_options, NULL)) != -1;) {
		if (code == '?')
			return refuse_option(parser, arguments[optind - 1]);
		if (code == ':')
			return error_usage(parser->error, "%s needs a value: %s.",
					   arguments[optind - 1], option_of(optopt)->value);
		if (code == OPERAND ? !take_operand(parser, arguments + optind - 1, false)
				    : !take_option(parser, option_of(code), optarg))
			return false;
	}
	for (; !target->command && optind < count; optind++)
		if (!take_operand(parser, arguments + optind, true))
			return false;
	return true;
}

static bool check_together(const struct parser *parser)
{
	const struct options *options = parser->options;
	const struct recorder_options *recorder = &options->recorder;
	const bool has_target = recorder->target.kind != TARGET_NONE;
	if (options->several_targets || (has_target && options->input))
		return error_usage(
			parser->error,
			"give one of -p, -t, -a (with -C or -G), -- COMMAND and -i FILE.");
	if (options->input && parser->sampling)
		return error_usage(parser->error,
				   "%s is for sampling a target, and none was given.%s",
				   spelling_of(parser->sampling).text,
				   parser->sampling->letter == 'e'
					   ? " To choose among a recording's events, use --select."
					   : " Add -p PID or -- COMMAND.");
	if (options->command == COMMAND_RECORD && !has_target)
		return error_usage(parser->error, "record needs a target: -p PID, -t TID, -a, -C "
						  "CPUS, -G CGROUP or -- COMMAND.");
	if (options->command == COMMAND_DIFF && parser->operand_count != 2)
		return error_usage(parser->error,
				   "diff needs two recordings: ptop diff BEFORE AFTER");
	if (recorder->no_inherit && recorder->target.kind == TARGET_CPUS)
		return error_usage(parser->error, "--no-inherit is for -p or a command: -a, -C "
						  "and -G sample whatever runs.");
	if (recorder->frequency_hz && recorder->period)
		return error_usage(parser->error,
				   "give either a rate (-F) or a period (-c), not both.");
	if (options->from_ns >= options->to_ns)
		return error_usage(parser->error, "--to must be later than --from.");
	const bool other_view = options->view && strcmp(options->view, "functions") != 0;
	if (options->command == COMMAND_REPORT && options->grouping &&
	    (other_view || options->annotate))
		return error_usage(
			parser->error,
			"--sort chooses the rows of --view functions, and of no other view.");
	if (options->view && options->annotate)
		return error_usage(parser->error, "give either --view or --annotate, not both.");
	return options_choose("--view", options->view, views_names(), &(size_t){0}, parser->error);
}

static bool take_environment(struct parser *parser)
{
	const char *capture = getenv("PTOP_CAPTURE");
	const char *expected =
		capture && *capture ? option_set_capture(parser->options, capture) : NULL;
	return !expected ||
	       error_usage(parser->error, "PTOP_CAPTURE takes %s, not '%s'.", expected, capture);
}

bool options_parse(struct options *options, int count, char **arguments, struct error *error)
{
	*options = (struct options){
		.recorder = {.call_graph = CALL_GRAPH_DWARF, .command_streams = {-1, -1, -1}},
		.to_ns = UNKNOWN,
		.row_limit = UNKNOWN,
	};
	for (size_t command = 1; count > 1 && command < COMMAND_COUNT; command++)
		if (strcmp(arguments[1], COMMANDS[command].name) == 0)
			options->command = (enum command)command;
	if (count == 2 && strcmp(arguments[1], "help") == 0)
		return options->help = true;
	const int skipped = options->command != COMMAND_SCREENS;
	struct parser parser = {
		.options = options, .error = error, .arguments = arguments + skipped};
	if (!take_environment(&parser) || !take_arguments(&parser, count - skipped))
		return false;
	if (reads_by_default(options) && options->recorder.target.kind == TARGET_NONE)
		options->input = options->input ?: "perf.data";
	const uint64_t budget = profile_budget_bytes(&options->analyser.profile);
	options->recorder.queue_bytes = MAX(MIN(budget / 2, 128 * MIB), 16 * MIB);
	options->recorder.target.ids = options->ids.count ? buffer_text(&options->ids) : NULL;
	options->recorder.events = options->events.count ? buffer_text(&options->events) : NULL;
	return options->help || options->version || check_together(&parser);
}

void options_deinit(struct options *options)
{
	buffer_deinit(&options->ids);
	buffer_deinit(&options->events);
}
