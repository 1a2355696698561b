#include "tools/driver/Settings.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace stencil {
namespace {

struct Option {
  StringRef name;
  /// How help writes the value; empty for a switch.
  StringRef value;
  StringRef help;
  /// Gives false for a value that is not of the right form.
  bool (*apply)(Settings &, StringRef value);
};

} // namespace

/// Far above any wafer, and low enough that products cannot overflow.
constexpr int64_t kMaxNumber = 1'000'000;

template <typename Target, typename Value>
static bool choose(Target &target, StringRef word,
                   std::initializer_list<std::pair<StringRef, Value>> choices) {
  for (const auto &[name, value] : choices)
    if (name == word) {
      target = value;
      return true;
    }
  return false;
}

static bool parseNumber(StringRef text, int64_t least, int64_t &number) {
  return to_integer(text, number, 10) && least <= number &&
         number <= kMaxNumber;
}

static bool parseOneOrTwo(StringRef text, char separator, int64_t least,
                          std::vector<int64_t> &numbers) {
  numbers.clear();
  SmallVector<StringRef> parts;
  text.split(parts, separator);
  return parts.size() <= 2 && all_of(parts, [&](StringRef part) {
           return parseNumber(part, least, numbers.emplace_back());
         });
}

static bool parseBinding(Settings &settings, StringRef text) {
  auto [name, value] = text.rsplit('=');
  name = name.trim();
  value = value.trim();
  if (name.empty() || value.empty())
    return false;
  if (isDigit(value.front()) || value.front() == '-')
    return to_integer(value, settings.bindings[name.str()], 10);
  settings.namedBindings[name.str()] = value;
  return true;
}

static const Option kLoweringOptions[] = {
    {"target", "wse3|wse2", "The chip (default wse3)",
     [](Settings &settings, StringRef value) {
       return choose<Chip, Chip>(settings.lowering.chip, value,
                                 {{"wse3", Chip::Wse3}, {"wse2", Chip::Wse2}});
     }},
    {"sdk", "2.10|1.4", "The SDK whose CSL to print (default 2.10)",
     [](Settings &settings, StringRef value) {
       return choose<Sdk, Sdk>(settings.lowering.sdk, value,
                               {{"2.10", Sdk::V2_10}, {"1.4", Sdk::V1_4}});
     }},
    {"fabric", "WxH", "The most PEs to use (default the whole wafer)",
     [](Settings &settings, StringRef value) {
       std::vector<int64_t> &fabric = settings.lowering.fabric;
       return parseOneOrTwo(value, 'x', 1, fabric) && fabric.size() == 2;
     }},
    {"distribute", "A[,B]",
     "The axes to spread over the PEs; 0 is the slowest in memory",
     [](Settings &settings, StringRef value) {
       return parseOneOrTwo(value, ',', 0, settings.lowering.distribute);
     }},
    {"tile", "A[xB]", "The points of each distributed axis on a PE",
     [](Settings &settings, StringRef value) {
       return parseOneOrTwo(value, 'x', 1, settings.lowering.tile);
     }},
    {"fp", "fast|strict",
     "strict keeps the source's order and rounding (default fast)",
     [](Settings &settings, StringRef value) {
       return choose<bool, bool>(settings.lowering.strictFloats, value,
                                 {{"fast", false}, {"strict", true}});
     }},
    {"demote-double", "", "Compute double arrays in f32",
     [](Settings &settings, StringRef) {
       return settings.lowering.demoteDouble = true;
     }},
    {"emulate-double", "",
     "Compute doubles as pairs of f32, to 44 bits or more",
     [](Settings &settings, StringRef) {
       return settings.lowering.emulateDouble = true;
     }},
    {"O0", "", "Use the general path alone",
     [](Settings &settings, StringRef) {
       settings.lowering.optimise = false;
       return true;
     }},
    {"exchange", "auto|buffered|streamed",
     "How halos are exchanged (default auto)",
     [](Settings &settings, StringRef value) {
       return choose<Exchange, Exchange>(settings.lowering.exchange, value,
                                         {{"auto", Exchange::Auto},
                                          {"buffered", Exchange::Buffered},
                                          {"streamed", Exchange::Streamed}});
     }},
    {"chunks", "N", "Cut each exchange into N chunks",
     [](Settings &settings, StringRef value) {
       return parseNumber(value, 1, settings.lowering.chunks);
     }},
};

static const Option kDriverOptions[] = {
    {"bind", "NAME=VALUE",
     "Fix a size or a mode to a number, or a pointer to a function or to "
     "another array; may be repeated",
     parseBinding},
    {"bind-at-launch", "", "Take the other such values when the program runs",
     [](Settings &settings, StringRef) {
       return settings.bindAtLaunch = true;
     }},
    {"function", "NAME", "Treat a function as a kernel; may be repeated",
     [](Settings &settings, StringRef value) {
       settings.functions.push_back(value.str());
       return true;
     }},
    {"emit", "imported|stencil|csl-stencil|csl",
     "Print the IR at that stage, and write no files",
     [](Settings &settings, StringRef value) {
       return choose<std::optional<Stage>, Stage>(
           settings.emit, value,
           {{"imported", Stage::Imported},
            {"stencil", Stage::Stencil},
            {"csl-stencil", Stage::CslStencil},
            {"csl", Stage::Csl}});
     }},
    {"report", "text|json|html",
     "Print each kernel's mapping, memory and predicted speed",
     [](Settings &settings, StringRef value) {
       return choose<std::optional<report::Format>, report::Format>(
           settings.report, value,
           {{"text", report::Format::Text},
            {"json", report::Format::Json},
            {"html", report::Format::Html}});
     }},
    {"print-after", "PASS|all",
     "Print the IR after that pass, or after each, on standard error",
     [](Settings &settings, StringRef value) {
       settings.lowering.printAfter = value;
       return true;
     }},
    {"remarks", "", "Say what was recognised, and why a fast path was missed",
     [](Settings &settings, StringRef) { return settings.remarks = true; }},
};

static auto allOptions() {
  return concat<const Option>(ArrayRef(kLoweringOptions),
                              ArrayRef(kDriverOptions));
}

static const Option *findOption(StringRef name) {
  for (const Option &option : allOptions())
    if (option.name == name)
      return &option;
  return nullptr;
}

static std::string flagOf(StringRef name) {
  return ((name.starts_with("O") ? "-" : "--") + name).str();
}

static Error unknownOption(StringRef name) {
  std::string message = "unknown option '" + flagOf(name) + "'";
  for (const Option &option : allOptions())
    if (option.name.edit_distance_insensitive(name) <= name.size() / 3)
      return createStringError(message + "; did you mean '" +
                               flagOf(option.name) + "'?");
  return createStringError(message);
}

Error Settings::apply(StringRef text) {
  auto [name, value] = text.split('=');
  const Option *option = findOption(name);
  if (!option)
    return unknownOption(name);
  if (option->value.empty() && name != text)
    return createStringError("'" + flagOf(name) + "' takes no value");
  if (!option->value.empty() && value.empty())
    return createStringError("'" + flagOf(name) +
                             "' needs a value: " + option->value);
  if (!option->apply(*this, value))
    return createStringError("invalid value '" + value + "' for '" +
                             flagOf(name) + "'; expected " + option->value);
  if (is_contained(make_pointer_range(kLoweringOptions), option))
    loweringFlags.push_back(flagOf(text));
  return Error::success();
}

Error Settings::validate() const {
  const TargetFacts &facts = factsOf(lowering.chip);
  const std::vector<int64_t> &fabric = lowering.fabric;
  if (!fabric.empty() && (fabric[0] > facts.width || fabric[1] > facts.height))
    return createStringError(
        formatv("'--fabric={0}x{1}' is larger than the {2}x{3} PEs that a "
                "kernel can use on {4}",
                fabric[0], fabric[1], facts.width, facts.height, facts.name));
  const std::vector<int64_t> &axes = lowering.distribute;
  if (axes.size() == 2 && axes[0] == axes[1])
    return createStringError("'--distribute' names one axis twice");
  if (lowering.demoteDouble && lowering.emulateDouble)
    return createStringError(
        "give either '--demote-double' or '--emulate-double', not both");
  if (emit && report)
    return createStringError("give either '--emit' or '--report', not both");
  return Error::success();
}

bool optionTakesValue(StringRef name) {
  const Option *option = findOption(name);
  return option && !option->value.empty();
}

void printOptionHelp(raw_ostream &stream) {
  for (const Option &option : allOptions()) {
    stream << "  " << flagOf(option.name);
    if (!option.value.empty())
      stream << (option.value.contains('=') ? " " : "=") << option.value;
    stream << "\n      " << option.help << "\n";
  }
}

} // namespace stencil
