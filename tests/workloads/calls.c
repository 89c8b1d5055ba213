/* Calls and returns of every kind, a few instructions apart, for a tracer to step through. It stops
 * itself once its libraries are bound. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workload.h"

static volatile unsigned sink;

DISTINCT static void loop(unsigned turns)
{
	volatile unsigned local[4] = {0};
	while (turns--)
		local[turns % 4] += sink;
}

DISTINCT static void shared_leaf(void)
{
	sink++;
}

DISTINCT static void first_caller(void)
{
	loop(12);
	shared_leaf();
	loop(12);
	sink += 2;
}

DISTINCT static void second_caller(void)
{
	loop(20);
	shared_leaf();
	sink += 3;
}

DISTINCT static void tail_caller(void)
{
	sink += 5;
	loop(25);
}

DISTINCT static unsigned fibonacci(unsigned number)
{
	const unsigned sum = number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
	sink = sum;
	return sum;
}

DISTINCT static void through_the_library(void)
{
	char text[32];
	snprintf(text, sizeof text, "%u", sink);
	char *copy = strdup(text);
	sink += (unsigned)strtoul(copy, NULL, 10);
	free(copy);
}

static void (*volatile const POINTERS[])(void) = {first_caller, second_caller, tail_caller};

DISTINCT static void round_of_calls(void)
{
	for (size_t index = 0; index < 3; index++)
		POINTERS[index]();
	first_caller();
	tail_caller();
	sink += fibonacci(5);
	through_the_library();
	loop(100);
	sink++;
}

int main(void)
{
	round_of_calls();
	raise(SIGSTOP);
	for (unsigned round = 0; round < 1000; round++)
		round_of_calls();
	return 0;
}
