#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "demo.h"

/* Counts its argument down to zero, inside a frame that is linked as JIT compilers link theirs. */
#if defined(__x86_64__)
static const uint8_t QUERY_CODE[] = {
	0x55,             /* push %rbp */
	0x48, 0x89, 0xe5, /* mov %rsp,%rbp */
	0x48, 0xff, 0xcf, /* 1: dec %rdi */
	0x75, 0xfb,       /* jnz 1b */
	0x5d,             /* pop %rbp */
	0xc3,             /* ret */
};
#elif defined(__aarch64__)
static const uint32_t QUERY_CODE[] = {
	0xa9bf7bfd, /* stp x29, x30, [sp, #-16]! */
	0x910003fd, /* mov x29, sp */
	0xf1000400, /* 1: subs x0, x0, #1 */
	0x54ffffe1, /* b.ne 1b */
	0xa8c17bfd, /* ldp x29, x30, [sp], #16 */
	0xd65f03c0, /* ret */
};
#else
#error "ptop runs on x86-64 and AArch64"
#endif

static void (*query)(uint64_t turns);
static char map_path[32];

static size_t huge_page_bytes(void)
{
	char digits[32] = "";
	FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "re");
	const bool known = file && fgets(digits, sizeof digits, file);
	if (file)
		fclose(file);
	return known ? strtoul(digits, NULL, 10) : (size_t)sysconf(_SC_PAGESIZE);
}

static void write_map(const char *code)
{
	snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
	unlink(map_path);
	const int map = open(map_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (map < 0)
		return;
	dprintf(map, "%" PRIxPTR " %zx compiled_query\n", (uintptr_t)code, sizeof QUERY_CODE);
	close(map);
}

bool jit_compile(void)
{
	const size_t size = huge_page_bytes();
	char *room =
		mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED)
		return false;
	char *code = room + (size - (uintptr_t)room % size) % size;
	madvise(code, size, MADV_HUGEPAGE);
	memcpy(code, QUERY_CODE, sizeof QUERY_CODE);
	__builtin___clear_cache(code, code + sizeof QUERY_CODE);
	write_map(code);
	query = (void (*)(uint64_t))(uintptr_t)code;
	return mprotect(code, size, PROT_READ | PROT_EXEC) == 0;
}

DISTINCT void jit_run_query(void)
{
	FOR_CPU_SECONDS(0.008)
		query(300000);
}

void jit_remove_map(void)
{
	unlink(map_path);
}
