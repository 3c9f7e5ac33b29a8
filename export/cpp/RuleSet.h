// Rules, and the rules of one pass under its options.

#ifndef PLUMB_RULESET_H
#define PLUMB_RULESET_H

#include "PassOptions.h"
#include "TypeTable.h"
#include "llvm/ADT/StringMap.h"
#include <deque>

namespace mlir {
class RewritePattern;
} // namespace mlir

namespace plumb::support {

class Draft;
class Match;
struct PatternSetup;

struct RuleInfo {
  /// Without the name of its pass.
  std::string name;
  OpId root = {};
  TargetId target = library.builtin;
  /// On one op, a stage is tried only if no rule of an earlier one fires.
  enum Stage { WrittenFold, DefinitionFold, Rewrite, SplitChain };
  Stage stage = Rewrite;
  /// What its ops cost, at the least. It gives the pattern's benefit.
  unsigned cost = 0;
  /// The one result that it replaces, of a root that has several.
  int result = -1;
  bool isOptional = false;
  bool isApproximate = false;
  bool isLanewise = false;
  bool movesLanes = false;
  /// Whether it holds even of a constant whose bits cannot be read.
  bool isForAnyValue = false;
  /// Whether its root is an op that the pass's own lowering builds.
  bool runsAfterConversion = false;

  /// Offers each way in which the left side matches.
  void (*match)(Match &) = nullptr;
  /// Tests the types and the guard of one lane, and drafts the right side.
  bool (*choose)(Draft &) = nullptr;
  RewritePattern *(*createPattern)(const PatternSetup &) = nullptr;
};

/// Rules in the order written.
class RuleList {
public:
  template <typename Rule> void add() {
    Rule::describe(append(Rule::match, Rule::choose, create<Rule>));
  }
  template <typename Rule> void addTransferFunction() {
    Rule::describe(append(Rule::match, Rule::choose, nullptr));
  }
  /// The folds of an op that has none on constants, or that only moves lanes.
  void addFold(OpId op, bool runsAfterConversion);
  /// Splits an illegal chain into its steps.
  void addSplit(OpId op);

  std::deque<RuleInfo> rules;

private:
  template <typename Rule>
  static RewritePattern *create(const PatternSetup &setup) {
    return new Rule(setup);
  }
  RuleInfo &append(void (*match)(Match &), bool (*choose)(Draft &),
                   RewritePattern *(*createPattern)(const PatternSetup &));
};

void addTransferFunctions(RuleList &rules);

struct PassInfo {
  StringRef name, summary;
  TargetId target;
  void (*addRules)(RuleList &);
  /// Its own options, and those of its target.
  ArrayRef<OptionInfo> options;
  /// Each entry is a dialect, or the name of an op or a type.
  ArrayRef<StringRef> illegal, legal, legalTypes, folded;
  /// The dialects that its rules build from ops of other dialects.
  ArrayRef<StringRef> builtDialects;
  enum Trait : unsigned { Cleanup = 1, Reconcile = 2, ConvertsFully = 4 };
  unsigned traits;

  bool isIllegal(StringRef op) const;
};

bool isAmong(StringRef name, ArrayRef<StringRef> filters);

/// The options of a pass, with its own as they are written on a command line.
struct Settings : PassOptions {
  Settings(const PassOptions &common = {}) : PassOptions(common) {}
  void set(StringRef name, StringRef text) { given[name] = text.str(); }
  void setFlag(StringRef name, bool value) {
    set(name, value ? "true" : "false");
  }

  llvm::StringMap<std::string> given;
  /// For tests: an optional rule fires even where it does not pay.
  bool forceOptional = false;
};

/// It does not change once it is made, so threads may share it.
class RuleSet {
public:
  /// Emits an error, and returns null, if an option is wrong.
  static std::shared_ptr<const RuleSet>
  create(MLIRContext *context, const PassInfo &pass, const Settings &settings);

  /// The enabled rules for a root, by stage.
  ArrayRef<const RuleInfo *> getRules(OpId op) const {
    return rulesOf[unsigned(op)];
  }
  ArrayRef<const RuleInfo *> getTransferFunctions(OpId op) const {
    return transfersOf[unsigned(op)];
  }
  bool does(PassInfo::Trait trait) const {
    return !isRestricted && pass.traits & trait;
  }
  bool isIllegal(OpId op) const { return illegal[unsigned(op)]; }

  const PassInfo &pass;
  bool allowApproximate = false, forceOptional = false;
  /// Whether `enablePatterns` names rules, so that nothing else runs.
  bool isRestricted = false;
  /// Zero unless an option gives the width of `index`.
  unsigned indexBits = 0;
  /// The features that the options turn on, and the values of the others.
  std::vector<std::string> features;
  llvm::StringMap<APInt> values;

  explicit RuleSet(const PassInfo &pass) : pass(pass) {}

private:
  /// Returns what the option takes, if that is not `text`.
  std::string setOption(const OptionInfo &option, StringRef text);

  RuleList all, transfers;
  std::vector<SmallVector<const RuleInfo *, 0>> rulesOf, transfersOf;
  std::vector<bool> illegal;
};

} // namespace plumb::support

#endif // PLUMB_RULESET_H
