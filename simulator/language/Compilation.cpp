// Source files, the libraries and the predefined names.
#include "simulator/language/Compilation.h"

#include "simulator/language/Parser.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace cslsim;
namespace path = llvm::sys::path;

static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral>
    libraries[] = {
#include "simulator/Libraries.inc"
};

Compilation::Compilation(const CompileOptions &options, Image &image)
    : options(options), chip(factsOf(options.chip)), image(image) {
  image.chip = options.chip;
  image.sdk = options.sdk;
  image.fabricOffsets = options.fabricOffsets;
  image.routes.emplace_back();
  image.routeLocations.emplace_back();
  image.routeSets.emplace_back();
}

static std::string joinPath(StringRef folder, StringRef name) {
  llvm::SmallString<128> joined(path::is_absolute(name) ? "" : folder);
  path::append(joined, name);
  path::remove_dots(joined);
  return joined.str().str();
}

std::optional<std::string> Compilation::read(const std::string &file) const {
  if (options.files.empty()) {
    auto buffer = llvm::MemoryBuffer::getFile(file);
    if (buffer)
      return (*buffer)->getBuffer().str();
  }
  for (const auto &[name, text] : options.files)
    if (joinPath("", name) == file)
      return text;
  return std::nullopt;
}

const Node &Compilation::parse(std::string name, std::string text,
                               bool isLibrary) {
  const SourceFile &source = image.sources.emplace_back(
      SourceFile{std::move(name), std::move(text), isLibrary});
  return *(files[source.name] =
               Parser(source, names, nodes, options.sdk != SdkRelease::V1_4)
                   .parseFile());
}

const Node &Compilation::find(StringRef name, Location from) {
  std::vector<std::string> candidates;
  StringRef library = name;
  bool isLibrary = library.consume_front("<") && library.consume_back(">");
  if (isLibrary) {
    if (const Node *file = files.lookup(name))
      return *file;
    library.consume_back(".csl");
    for (const auto &[known, text] : libraries)
      if (known == library)
        return parse(name.str(), text.str(), /*isLibrary=*/true);
    for (const std::string &folder : options.importPaths)
      candidates.push_back(joinPath(folder, library.str() + ".csl"));
  } else {
    candidates.push_back(
        joinPath(from.file ? path::parent_path(from.file->name) : "", name));
  }
  for (const std::string &candidate : candidates) {
    if (const Node *file = files.lookup(candidate))
      return *file;
    if (std::optional<std::string> text = read(candidate))
      return parse(candidate, std::move(*text), /*isLibrary=*/false);
  }
  if (isLibrary)
    failNotModelled(from, "the library " + name);
  fail(from, "cannot read '" + candidates.front() + "'");
}

const Node &Compilation::load(StringRef name, Location from) {
  if (const Node *file = imports.lookup({from.file, name}))
    return *file;
  const Node &file = find(name, from);
  imports[{from.file, names.save(name)}] = &file;
  return file;
}

Value Compilation::string(StringRef text) {
  auto found = strings.find(text);
  if (found == strings.end())
    found = strings.emplace(text).first;
  return Value::of(types.get(Kind::String), &*found);
}

const Value *Compilation::predefined(StringRef name, Location at) {
  if (name == "true" || name == "false")
    return keep(Value::known(types.get(Kind::Bool), name == "true"));
  for (unsigned direction = 0; direction < directionCount; ++direction)
    if (name == directionNames[direction])
      return keep(Value::known(types.get(Kind::Direction), direction));
  if (name == "bf16" || name == "cb16")
    failNotModelled(at, name);

  const Type *type = types.findSimple(name);
  unsigned bits = 0;
  if ((name[0] == 'i' || name[0] == 'u') &&
      !name.drop_front().getAsInteger(10, bits)) {
    bool isUsual = llvm::is_contained({8U, 16U, 32U, 64U}, bits);
    if (!isUsual && options.sdk == SdkRelease::V1_4)
      return nullptr;
    if (bits == 0 || bits > 64)
      fail(at, "'" + name +
                   "' names an integer type in SDK 2.10, and the simulator "
                   "models only widths from 1 to 64");
    type = types.integer(bits, name[0] == 'i');
  }
  if (!type)
    return nullptr;
  if (type->is(Kind::AnyStruct) && options.sdk != SdkRelease::V1_4 &&
      !at.file->isLibrary)
    fail(at, "SDK 2.10 has removed comptime_struct");
  if (type->is(Kind::AnyOpaque))
    requireSdk210(at, "anyopaque");
  return keep(Value::of(types.get(Kind::Type), type));
}

uint32_t Compilation::internRoute(const Route &route, Location at) {
  auto [entry, isNew] = routeIndex.try_emplace(route, image.routes.size());
  if (isNew) {
    image.routes.push_back(route);
    image.routeLocations.push_back(at);
  }
  return entry->second;
}

void Compilation::spendSteps(int64_t count, Location at) {
  if ((steps += count) > options.stepLimit)
    fail(at, "comptime evaluation takes more than " + Twine(options.stepLimit) +
                 " steps, such as loop iterations and calls");
}

void Compilation::requireSdk210(Location at, const Twine &feature) const {
  if (options.sdk == SdkRelease::V1_4 && !at.file->isLibrary)
    fail(at, "SDK 1.4 does not have " + feature);
}
