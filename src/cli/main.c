#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/option_table.h"
#include "cli/result.h"
#include "cli/signals.h"
#include "config.h"
#include "core/base/file.h"
#include "core/base/log.h"

/* Otherwise the first file opened would take a closed stream's number, and its messages. */
static void fill_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			_exit(STATUS_FAILED);
}

/* Handlers run last to first, so the screens have closed by now. */
static void report_out_of_memory(void)
{
	static const char MESSAGE[] =
		"ptop: out of memory. Try a lower --max-memory, or a higher ulimit -v.\n";
	file_write_all(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
}

static int print_help_or_version(const struct options *options)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (options->help)
		help_write(options->command, &text);
	else
		buffer_append_text(&text, "ptop " PTOP_VERSION "\n");
	return result_print(&text);
}

int main(int count, char **arguments)
{
	/* Left to itself, malloc raises this and then keeps the memory of every array that grew. */
	mallopt(M_MMAP_THRESHOLD, 2 * MIB);
	mallopt(M_TRIM_THRESHOLD, 8 * MIB);
	fill_closed_streams();
	at_quick_exit(report_out_of_memory);
	signals_survive_failed_writes();
	CLEANUP(options_deinit) struct options options;
	struct error error;
	if (!options_parse(&options, count, arguments, &error))
		return message_fail(&error);
	if (options.help || options.version)
		return print_help_or_version(&options);
	if (options.verbose)
		log_start(STDERR_FILENO);
	return COMMANDS[options.command].run(&options);
}
