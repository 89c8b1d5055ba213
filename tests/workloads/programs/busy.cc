// Something for the compiler to work on.
#include <list>

void order(std::list<int> &numbers)
{
	numbers.sort();
}
