// The options that every pass has.

#ifndef PLUMB_PASSOPTIONS_H
#define PLUMB_PASSOPTIONS_H

#include <string>
#include <vector>

namespace plumb {

struct PassOptions {
  /// Lets approximate rules fire on ops that lack `afn`.
  bool allowApproximate = false;
  /// If this names any rule, nothing runs but the rules that it names. The name
  /// of a table's rule with no row stands for all its rows.
  std::vector<std::string> enablePatterns;
  std::vector<std::string> disablePatterns;
};

} // namespace plumb

#endif // PLUMB_PASSOPTIONS_H
