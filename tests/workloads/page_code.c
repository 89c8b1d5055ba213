/* page-code MODE [CPU_SECONDS]: runs copies of one loop from anonymous memory.
 *	split      70 % of the time on a huge page and 30 % on a small one
 *	forty      equal time on 40 small pages
 *	unadvised  all on memory that could be huge and never asked
 *	disabled   all on memory that asked, in a process that has turned huge pages off */
#include <string.h>
#include <sys/prctl.h>

#include "pages.h"

typedef void loop(uint64_t turns);

extern const char copied_start[] __asm__("__start_copied");
extern const char copied_end[] __asm__("__stop_copied");

__attribute__((section("copied"), used, no_stack_protector)) static void original(uint64_t turns)
{
	spin(turns);
}

static loop *copy_loop(char *to)
{
	const size_t size = (size_t)(copied_end - copied_start);
	memcpy(to, copied_start, size);
	__builtin___clear_cache(to, to + size);
	return (loop *)to;
}

static char *map_code(int advice)
{
	return map_aligned(huge_page_bytes(), PROT_READ | PROT_WRITE | PROT_EXEC, advice);
}

/* Shares are counted in turns, so a stall of the whole machine takes from none of them. This many
 * last several sampling periods. */
enum {
	TURNS = 1000000
};

int main(int count, char **arguments)
{
	const char *mode = count > 1 ? arguments[1] : "split";
	const double seconds = seconds_argument(count - 1, arguments + 1, 600);
	if (!strcmp(mode, "split")) {
		loop *huge = copy_loop(map_code(MADV_HUGEPAGE));
		loop *small = copy_loop(map_code(MADV_NOHUGEPAGE));
		say_ready();
		while (cpu_seconds() < seconds) {
			huge(7 * TURNS);
			small(3 * TURNS);
		}
	} else if (!strcmp(mode, "forty")) {
		char *code = map_code(MADV_NOHUGEPAGE);
		loop *copies[40];
		for (long page = 0; page < 40; page++)
			copies[page] = copy_loop(code + 3 * page * sysconf(_SC_PAGESIZE));
		while (cpu_seconds() < seconds) {
			for (long page = 0; page < 40; page++)
				copies[page](TURNS);
		}
	} else {
		const int disabled = !strcmp(mode, "disabled");
		if (disabled)
			prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
		loop *code = copy_loop(map_code(disabled ? MADV_HUGEPAGE : MADV_NORMAL));
		say_ready();
		while (cpu_seconds() < seconds)
			code(TURNS);
	}
	return 0;
}
