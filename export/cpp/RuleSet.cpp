#include "RuleSet.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

namespace plumb::support {
namespace {

bool isNamed(const RuleInfo &rule, StringRef name) {
  StringRef rest = rule.name;
  return rest.consume_front(name.trim()) && (rest.empty() || rest[0] == '[');
}

} // namespace

RuleInfo &
RuleList::append(void (*match)(Match &), bool (*choose)(Draft &),
                 RewritePattern *(*createPattern)(const PatternSetup &)) {
  RuleInfo &rule = rules.emplace_back();
  rule.match = match;
  rule.choose = choose;
  rule.createPattern = createPattern;
  return rule;
}

void RuleList::addFold(OpId op, bool runsAfterConversion) {
  RuleInfo &rule = rules.emplace_back();
  rule.name = ("fold[" + getInfo(op).name + "]").str();
  rule.root = op;
  rule.stage = RuleInfo::DefinitionFold;
  rule.runsAfterConversion = runsAfterConversion;
}

void RuleList::addSplit(OpId op) {
  RuleInfo &rule = rules.emplace_back();
  rule.name = ("split[" + getInfo(op).name + "]").str();
  rule.root = op;
  rule.stage = RuleInfo::SplitChain;
}

bool isAmong(StringRef name, ArrayRef<StringRef> filters) {
  return llvm::is_contained(filters, name) ||
         llvm::is_contained(filters, name.split('.').first);
}

bool PassInfo::isIllegal(StringRef op) const {
  return isAmong(op, illegal) && !isAmong(op, legal);
}

std::string RuleSet::setOption(const OptionInfo &option, StringRef text) {
  switch (option.kind) {
  case OptionInfo::Flag:
    if (text == "true") {
      std::string &feature = features.emplace_back(option.name);
      llvm::replace(feature, '-', '_');
    }
    return "";
  case OptionInfo::IndexWidth:
    if (text.getAsInteger(10, indexBits) ||
        !llvm::is_contained({0u, 32u, 64u}, indexBits))
      return "32 or 64";
    return "";
  case OptionInfo::Value: {
    bool isNegative = text.consume_front("-");
    APInt size;
    bool isNumber =
        !text.getAsInteger(10, size) && size.getActiveBits() <= option.width;
    size = size.zextOrTrunc(option.width);
    if (!isNumber ||
        (isNegative && size.isNegative() && !size.isMinSignedValue()))
      return "a number that fits in " + std::to_string(option.width) + " bits";
    values[option.name] = isNegative ? -size : size;
    return "";
  }
  default:
    break;
  }
  SmallVector<StringRef> chosen;
  if (option.kind == OptionInfo::OneOf)
    chosen.push_back(text);
  else if (text.empty())
    llvm::append_range(chosen, option.cases);
  else
    text.split(chosen, ',');
  for (StringRef word : chosen) {
    if (!llvm::is_contained(option.cases, word.trim()))
      return (option.kind == OptionInfo::OneOf ? "one of " : "some of ") +
             llvm::join(option.cases, ", ");
    features.push_back((option.name + "=" + word.trim()).str());
  }
  return "";
}

std::shared_ptr<const RuleSet> RuleSet::create(MLIRContext *context,
                                               const PassInfo &pass,
                                               const Settings &settings) {
  auto set = std::make_shared<RuleSet>(pass);
  auto fail = [&] {
    return emitError(UnknownLoc::get(context)) << pass.name << ": ";
  };
  set->allowApproximate = settings.allowApproximate;
  set->forceOptional = settings.forceOptional;
  set->isRestricted = !settings.enablePatterns.empty();

  // Features describe the program, so the options of other targets count too.
  SmallVector<const OptionInfo *> options(
      llvm::make_pointer_range(pass.options));
  for (const TargetInfo &target : library.targets)
    for (const OptionInfo &option : target.options)
      if (option.kind != OptionInfo::IndexWidth &&
          llvm::none_of(options, [&](const OptionInfo *known) {
            return known->name == option.name;
          }))
        options.push_back(&option);
  for (const OptionInfo *option : options) {
    auto given = settings.given.find(option->name);
    StringRef text = given == settings.given.end() ? option->initial
                                                   : StringRef(given->second);
    if (std::string expected = set->setOption(*option, text);
        !expected.empty()) {
      fail() << "the option '" << option->name << "' takes " << expected
             << ", not '" << text << "'";
      return nullptr;
    }
  }

  pass.addRules(set->all);
  for (const std::string &name : llvm::concat<const std::string>(
           settings.enablePatterns, settings.disablePatterns)) {
    if (llvm::none_of(set->all.rules, [&](const RuleInfo &rule) {
          return isNamed(rule, name);
        })) {
      fail() << "there is no pattern '" << name << "'";
      return nullptr;
    }
  }
  set->rulesOf.resize(library.ops.size());
  for (const RuleInfo &rule : set->all.rules) {
    auto names = [&](const std::string &name) { return isNamed(rule, name); };
    if (llvm::any_of(settings.disablePatterns, names) ||
        (set->isRestricted && llvm::none_of(settings.enablePatterns, names)))
      continue;
    auto &rules = set->rulesOf[unsigned(rule.root)];
    rules.insert(llvm::partition_point(rules,
                                       [&](const RuleInfo *other) {
                                         return other->stage <= rule.stage;
                                       }),
                 &rule);
  }
  addTransferFunctions(set->transfers);
  set->transfersOf.resize(library.ops.size());
  for (const RuleInfo &rule : set->transfers.rules)
    set->transfersOf[unsigned(rule.root)].push_back(&rule);
  for (const OpInfo &op : library.ops)
    set->illegal.push_back(pass.isIllegal(op.name));
  return set;
}

} // namespace plumb::support
