/* Modules and BPF programs, from a list that stands in for /proc/kallsyms in a mount namespace. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "core/base/file.h"
#include "support/mapping.h"

#define CORE                                                                                       \
	"ffffffff81000000 T _text\nffffffff81000100 T schedule\n"                                  \
	"ffffffff81000100 T __sched_text_start\nffffffff81000200 T _etext\n"
#define MODULE                                                                                     \
	"ffffffffc0001200 t disk_write\t[disk]\nffffffffc0001000 t disk_read\t[disk]\n"            \
	"ffffffffc0001400 d disk_state\t[disk]\n"

static void list(const char *text)
{
	AUTO_CLOSE int descriptor = open("/proc/kallsyms", O_WRONLY | O_TRUNC);
	ck_assert(file_write_all(descriptor, text, strlen(text)));
}

START_TEST(modules_and_programs_that_load_later_are_named)
{
	list(CORE MODULE);
	struct binaries *binaries = live_binaries();
	struct binary *kernel = binaries_kernel(binaries);
	ck_assert_str_eq(name_at(kernel, 0xffffffff810001ff), "schedule");
	ck_assert_str_eq(name_at(kernel, 0xffffffffc00011ff), "disk_read");
	ck_assert_str_eq(name_at(kernel, 0xffffffffc0001200), "disk_write");
	ck_assert_str_eq(name_at(kernel, 0xffffffffc0001400), "");
	ck_assert_str_eq(name_at(kernel, 0xffffffffc0800010), "");
	list(CORE MODULE "ffffffffc0800000 t bpf_prog_filter\t[bpf]\n");
	while (!binary_refresh(kernel))
		usleep(50000);
	ck_assert_str_eq(name_at(kernel, 0xffffffffc0800010), "bpf_prog_filter");
	ck_assert_str_eq(name_at(kernel, 0xffffffffc0900000), "");
	ck_assert_ptr_null(binary_problem(kernel));
	binaries_free(binaries);
}

START_TEST(hidden_addresses_come_with_the_remedy)
{
	list("0000000000000000 T _text\n0000000000000000 T schedule\n");
	struct binaries *binaries = live_binaries();
	ck_assert_str_eq(name_at(binaries_kernel(binaries), 0xffffffff81000100), "");
	ck_assert_ptr_nonnull(strstr(binary_problem(binaries_kernel(binaries)), "kptr_restrict"));
	binaries_free(binaries);
}

void unit_add_tests(TCase *tests)
{
	char path[] = "/tmp/ptop-kallsyms-XXXXXX";
	close(mkstemp(path));
	const bool replaced = unshare(CLONE_NEWNS) == 0 &&
			      mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
			      mount(path, "/proc/kallsyms", NULL, MS_BIND, NULL) == 0;
	unlink(path);
	if (!replaced)
		unit_skip("a mount namespace needs root");
	tcase_add_test(tests, modules_and_programs_that_load_later_are_named);
	tcase_add_test(tests, hidden_addresses_come_with_the_remedy);
}
