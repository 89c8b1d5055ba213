/* split [CPU_SECONDS]: 60, 30 and 10 % of the time in three functions. */
#include "workload.h"

/* Each stretch is many sampling periods long, so the timer cannot fall into step with the loop. */
DISTINCT static void sixty(void)
{
	burn(0.060);
}

DISTINCT static void thirty(void)
{
	burn(0.030);
}

DISTINCT static void ten(void)
{
	burn(0.010);
}

DISTINCT static void run_round(void)
{
	sixty();
	thirty();
	ten();
}

int main(int count, char **arguments)
{
	const double seconds = seconds_argument(count, arguments, 600);
	say_ready();
	/* Under emulation, starting can take longer than a brief run. */
	for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		run_round();
	return 0;
}
