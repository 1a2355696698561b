#include "backend/host/LaunchText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace stencil {
namespace {

/// The lines of a macro's body.
class Macro {
public:
  explicit Macro(const std::string &name)
      : name(name), text("#define " + name) {}

  /// Adds lines that cannot stand in a macro. This macro ends before them, and
  /// a new one continues after them.
  void interrupt(const std::string &lines) {
    std::string next = formatv("{0}_{1}_", name, interruptions.size() + 2);
    text += "\n#define " + next;
    interruptions.emplace_back(lines, next);
  }

  void verbatim(StringRef line) {
    text += " \\\n" + std::string(2 * depth, ' ') + line.str();
  }
  template <typename... Values>
  void line(const char *format, Values &&...values) {
    verbatim(formatv(format, std::forward<Values>(values)...).str());
  }
  void open(const Twine &head) {
    verbatim(StringRef((head + " {").str()).ltrim());
    ++depth;
  }
  void close() {
    depth = std::max(depth - 1, 1);
    verbatim("}");
  }
  std::string finish() const { return text + "\n"; }

  std::vector<std::pair<std::string, std::string>> interruptions;

private:
  std::string name, text;
  int depth = 1;
};

} // namespace

std::string stringLiteral(StringRef text) {
  std::string literal;
  raw_string_ostream stream(literal);
  stream << '"';
  // An unescaped "??" could begin a trigraph.
  interleave(
      split(text, '?'), stream,
      [&](StringRef part) { stream.write_escaped(part); }, "\\?");
  stream << '"';
  return literal;
}

static void printKernelData(const KernelLaunch &launch, raw_ostream &stream) {
  if (launch.needsClang)
    stream << "#ifndef __clang__\n#error "
           << stringLiteral(launch.location + ": kernel '" + launch.name +
                            "' relies on how Clang names or lays out a type; "
                            "compile this file with clang++-22")
           << "\n#endif\n";
  stream << "static const struct __stencil_file __stencil_files_" << launch.name
         << "[] = {\n";
  for (const auto &[name, text] : launch.files) {
    stream << "  {" << stringLiteral(name) << ",";
    StringRef rest = text;
    do {
      StringRef line = rest.take_front(rest.split('\n').first.size() + 1);
      stream << "\n   " << stringLiteral(line);
      rest = rest.drop_front(line.size());
    } while (!rest.empty());
    stream << "},\n";
  }
  stream << "};\n";
  stream << formatv(
      "static const struct __stencil_kernel __stencil_kernel_{0} = "
      "{{\n  {3}, \"{0}\", {1}, __stencil_files_{0}, {2}};\n",
      launch.name, stringLiteral(launch.location), launch.files.size(),
      launch.captures.link.empty() ? 1 : 2);
  stream << launch.captures.link;
}

static bool isFloat(StringRef hostType) { return hostType.starts_with("f"); }

static StringRef typeInC(StringRef hostType, bool isCxx) {
  return StringSwitch<StringRef>(hostType)
      .Case("bool", isCxx ? "bool" : "_Bool")
      .Case("i8", "signed char")
      .Case("i16", "short")
      .Case("i32", "int")
      .Case("u8", "unsigned char")
      .Case("u16", "unsigned short")
      .Case("u32", "unsigned")
      .Case("u64", "unsigned long long")
      .Cases({"f16", "f32"}, "float")
      .Case("f64", "__stencil_real")
      .Case("buffer", "void *")
      .Default("long long");
}

static void passArguments(const KernelLaunch &launch, Macro &macro) {
  for (auto [index, argument] : enumerate(launch.captures.arguments)) {
    if (argument.isBuffer)
      macro.line(
          "__stencil_pass_array(__stencil_call, {0}, {1}, (long long)({2}), "
          "{3}, {4}, {5});",
          stringLiteral(argument.name), argument.expression,
          argument.count.empty() ? "-1" : argument.count, argument.tableLevels,
          argument.recordBytes, argument.run);
    else if (launch.sizes.contains(index))
      macro.line("__stencil_pass_size(__stencil_call, {0}, (long long)({1}));",
                 stringLiteral(launch.sizes.at(index)), argument.expression);
    else if (isFloat(argument.hostType))
      macro.line("__stencil_pass_real(__stencil_call, (__stencil_real)({0}));",
                 argument.expression);
    else
      macro.line("__stencil_pass_integer(__stencil_call, (long long)({0}));",
                 argument.expression);
  }
  for (const Captures::Variable &variable : launch.captures.variables)
    macro.line("__stencil_note_variable(__stencil_call, {0}, {1}, {2}, {3});",
               stringLiteral(variable.name), variable.address, variable.bytes,
               int(variable.written));
}

static void takeResults(const Captures &captures, bool isCxx, Macro &macro) {
  for (auto [index, result] : enumerate(captures.results)) {
    StringRef kind = result.hostType == "buffer" ? "buffer"
                     : isFloat(result.hostType)  ? "real"
                                                 : "integer";
    macro.line("{0} __stencil_result{1} __attribute__((__unused__)) = "
               "({0})__stencil_{2}_result(__stencil_call, {1});",
               typeInC(result.hostType, isCxx), index, kind);
  }
}

static void watch(StringRef what, StringRef which,
                  const Captures::Holder &holder, Macro &macro) {
  if (holder.expression.empty())
    return;
  if (holder.method.empty())
    return macro.line("__stencil_watch_{0}(__stencil_call, {1}, {2}, 0);", what,
                      which, holder.expression);
  macro.line("{{ typedef __typeof__({2}) __stencil_type; __stencil_watch_{0}("
             "__stencil_call, {1}, __builtin_addressof({2}), [](const volatile "
             "void *__stencil_at) {{ return (long long)((__stencil_type *)"
             "__stencil_at)->{3}(); }); }",
             what, which, holder.expression, holder.method);
}

/// Addresses are taken now: a function may return before its end, and a name
/// may mean another object once pointers have been swapped.
static void prepareCheck(const Captures &captures, Macro &macro) {
  if (!captures.uncheckable.empty())
    macro.line("__stencil_require(__stencil_call, 0, {0});",
               stringLiteral(captures.uncheckable));
  for (const Captures::MovedVector &vector : captures.movedVectors)
    watch("array", vector.elements, vector.holder, macro);
  for (auto [index, result] : enumerate(captures.results)) {
    watch("result", std::to_string(index), result.holder, macro);
    if (!result.pointer.empty())
      macro.line("__stencil_expect_pointer(__stencil_call, {0}, {1});", index,
                 result.pointer);
  }
}

static void runHostStatements(const KernelLaunch &launch, Macro &macro) {
  macro.line("__stencil_way = "
             "__stencil_steer(__stencil_call, __stencil_link_{0}, \"{0}\");",
             launch.name);
  for (const std::string &statement : launch.captures.steering)
    macro.verbatim(statement);
  macro.interrupt(launch.captures.skeleton);
  macro.verbatim("__stencil_steered();");
}

static void printRun(const KernelLaunch &launch, bool isFunctionBody,
                     bool isCxx, Macro &macro) {
  const Captures &captures = launch.captures;
  macro.line("__stencil_call = __stencil_begin(&__stencil_kernel_{0});",
             launch.name);
  macro.open("if (__stencil_call)");
  for (const Captures::Check &check : captures.checks)
    if (check.failure.empty())
      macro.line(
          "__stencil_expect(__stencil_call, {0}, (long long)({1}), {2});",
          stringLiteral(check.name), check.expression, check.expected);
    else
      macro.line("__stencil_require(__stencil_call, ({0}) == {1}, {2});",
                 check.expression, check.expected,
                 stringLiteral(check.failure));
  for (const std::string &statement : captures.setup)
    macro.verbatim(statement);
  passArguments(launch, macro);
  if (!captures.link.empty())
    runHostStatements(launch, macro);
  macro.verbatim("__stencil_done = __stencil_run(__stencil_call);");
  takeResults(captures, isCxx, macro);
  macro.open("if (__stencil_done)");
  for (const std::string &statement : captures.writeBack)
    macro.verbatim(statement);
  if (isFunctionBody)
    macro.line("return {0};", captures.returnValue);
  macro.close();
  macro.open("else");
  prepareCheck(captures, macro);
  macro.close();
  macro.close();
}

static void showRegisterVariables(const KernelLaunch &launch, Macro &macro) {
  for (auto [index, result] : enumerate(launch.captures.results)) {
    if (result.registerVariable.empty())
      continue;
    if (result.pointer.empty())
      macro.line("__stencil_saw_number(__stencil_call, {0}, "
                 "(__stencil_real){1}({2}));",
                 index, isFloat(result.hostType) ? "" : "(long long)",
                 result.registerVariable);
    else
      macro.line(
          "__stencil_saw_pointer(__stencil_call, {0}, (const void *){1});",
          index, result.registerVariable);
  }
}

static void
forEachInstantiation(const std::vector<KernelLaunch> &launches, Macro &macro,
                     function_ref<void(const KernelLaunch &)> print) {
  for (const KernelLaunch &launch : launches) {
    if (launch.condition.empty()) {
      print(launch);
      continue;
    }
    macro.open("if constexpr (" + launch.condition + ")");
    print(launch);
    macro.close();
  }
}

static void refuseOtherInstantiations(const std::vector<KernelLaunch> &launches,
                                      Macro &macro) {
  if (launches.front().condition.empty())
    return;
  auto conditions = map_range(launches, [](const KernelLaunch &launch) {
    return "(" + launch.condition + ")";
  });
  macro.line("static_assert({0}, \"this instantiation was not translated; "
             "translate the file again, with the flags that compile it\");",
             join(conditions, " || "));
}

LaunchText printLaunch(const std::vector<KernelLaunch> &launches,
                       bool isFunctionBody, bool isCxx) {
  LaunchText text;
  text.enter = "__STENCIL_ENTER_" + launches.front().name;
  text.leave = "__STENCIL_LEAVE_" + launches.front().name;

  Macro enter(text.enter);
  enter.open("");
  enter.verbatim("__STENCIL_QUIET");
  enter.verbatim("struct __stencil_launch *__stencil_call "
                 "__attribute__((__cleanup__(__stencil_end))) = 0;");
  if (any_of(launches, [](const KernelLaunch &launch) {
        return !launch.captures.link.empty();
      }))
    enter.verbatim("struct __stencil_steering *__stencil_way __attribute__(("
                   "__cleanup__(__stencil_unsteer), __unused__)) = 0;");
  enter.verbatim("int __stencil_done = 0;");
  refuseOtherInstantiations(launches, enter);
  forEachInstantiation(launches, enter, [&](const KernelLaunch &launch) {
    printRun(launch, isFunctionBody, isCxx, enter);
  });
  enter.verbatim("__STENCIL_LOUD");
  enter.open(isFunctionBody ? "" : "if (!__stencil_done)");

  Macro leave(text.leave);
  leave.close();
  leave.verbatim("__STENCIL_QUIET");
  forEachInstantiation(launches, leave, [&](const KernelLaunch &launch) {
    showRegisterVariables(launch, leave);
  });
  leave.verbatim("__STENCIL_LOUD");
  leave.close();

  text.skeletons = enter.interruptions;
  raw_string_ostream stream(text.definitions);
  for (const KernelLaunch &launch : launches)
    printKernelData(launch, stream);
  stream << enter.finish() << leave.finish();
  return text;
}

} // namespace stencil
