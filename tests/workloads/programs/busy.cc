// Something for the compiler to work on.
#include <map>
#include <string>

int count(const std::string &word)
{
	static std::map<std::string, int> counts;
	return ++counts[word];
}
