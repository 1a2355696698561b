#include "runtime/KernelStore.h"

#include "runtime/Cache.h"
#include "runtime/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <dlfcn.h>

using namespace llvm;

namespace stencil::runtime {

/// The translator that was installed with this library. It is found as the
/// library loads, before the program can change its working folder.
static const std::string kTranslator = [] {
  Dl_info self;
  SmallString<128> path;
  if (!dladdr(&kTranslator, &self) || sys::fs::real_path(self.dli_fname, path))
    return std::string("stencil-translate");
  StringRef prefix = sys::path::parent_path(sys::path::parent_path(path));
  return (prefix + "/bin/stencil-translate").str();
}();

/// Writes what `--report` printed into the working folder. The name tells one
/// set of values from another, so no report replaces a different one.
static Error deliverReport(StringRef kernel, ArrayRef<std::string> command,
                           StringRef report) {
  for (StringRef format : command) {
    if (!format.consume_front("--report="))
      continue;
    std::string path =
        formatv("{0}-{1:x-8}.{2}", kernel, Lo_32(xxh3_64bits(report)),
                format == "text" ? "txt" : format);
    if (Error error = writeFile(path, [&](raw_ostream &out) { out << report; }))
      return error;
    errs() << formatv("stencil: the report on kernel '{0}' is in {1}\n", kernel,
                      path);
  }
  return Error::success();
}

static Expected<Files> specialise(StringRef name, const Files &embedded,
                                  ArrayRef<std::string> bindings) {
  std::vector<std::string> command = {kTranslator, "imported.mlir", "-o", "."};
  for (StringRef option : split(embedded.at("options"), '\n'))
    if (!option.empty())
      command.push_back(option.str());
  for (const std::string &binding : bindings)
    command.push_back("--bind=" + binding);

  Files key = embedded;
  key["command"] = join(command, "\n");
  if (Error error = identifyProgram(kTranslator).moveInto(key["translator"]))
    return error;
  Expected<Files> made =
      cachedFiles(key, [&](const std::string &folder) -> Error {
        if (Error error = writeFiles(folder, embedded))
          return error;
        Expected<std::string> said = Process::run(command, folder, "report");
        return said ? writeFiles(folder, {{"said", *said}}) : said.takeError();
      });
  constexpr size_t kMostShown = 12;
  // The entries of a list would fill the screen.
  auto shown = to_vector(make_filter_range(
      bindings, [](StringRef binding) { return !binding.ends_with(']'); }));
  if (!made)
    return failure(
        "cannot specialise it for {0}{1}: {2}",
        shown.empty() ? "its lists"
                      : join(ArrayRef(shown).take_front(kMostShown), ", "),
        shown.size() > kMostShown ? ", ..." : "", toString(made.takeError()));
  if (StringRef((*made)["said"]).contains("warning: "))
    errs() << (*made)["said"] << "\n";
  if (Error error = deliverReport(name, command, (*made)["report"]))
    return error;
  Files files;
  for (auto &[path, text] : *made)
    if (auto [folder, file] = StringRef(path).split('/');
        folder == name && !file.empty())
      files[file.str()] = std::move(text);
  return files;
}

static Expected<Kernel> parseKernel(Expected<Files> files) {
  if (!files)
    return files.takeError();
  if (!files->contains("kernel.json"))
    return failure("its folder has no kernel.json");
  Expected<Manifest> manifest = Manifest::parse(files->at("kernel.json"));
  if (!manifest)
    return manifest.takeError();
  return Kernel{std::move(*files), std::move(*manifest)};
}

static Expected<Kernel> readTuned(const Kernel &original,
                                  const std::string &folder) {
  Expected<Kernel> tuned = parseKernel(readKernelFolder(folder));
  if (!tuned)
    return failure("STENCIL_KERNEL_DIR: {0}", toString(tuned.takeError()));
  if (!tuned->manifest.hasInterfaceOf(original.manifest))
    return failure("STENCIL_KERNEL_DIR: '{0}' takes other arguments or sizes "
                   "than the kernel in this program; copy it from the "
                   "translation that built the program",
                   folder);
  tuned->isTuned = true;
  return tuned;
}

Expected<const Kernel &>
KernelStore::findBound(StringRef name, const Files &files,
                       const Bindings &bindings,
                       const std::string &tunedFolder) {
  auto key = std::tuple(files, bindings, tunedFolder);
  if (auto known = kernels.find(key); known != kernels.end())
    return known->second;

  // A kernel that needs no binding was compiled with the program, assuming that
  // its arrays are distinct. Its IR is used only if there are bindings after
  // all.
  Files compiled = files, deferred;
  for (const char *file : {"imported.mlir", "options", "may-merge"})
    deferred.insert(compiled.extract(file));
  bool isIr = deferred.contains("imported.mlir") &&
              deferred.contains("options") &&
              (!bindings.empty() || compiled.empty());
  Expected<Kernel> kernel =
      parseKernel(isIr ? specialise(name, deferred, bindings) : compiled);
  if (kernel && !tunedFolder.empty())
    kernel = readTuned(*kernel, tunedFolder + "/" + name.str());
  if (!kernel)
    return kernel.takeError();
  return kernels.emplace(std::move(key), std::move(*kernel)).first->second;
}

/// Pairs each array with the first that starts at the same place, where the
/// kernel writes any of those.
static std::vector<std::string>
findAliases(const Manifest &manifest,
            function_ref<const Buffer *(int64_t)> bufferAt) {
  auto placeOf = [&](const Array &array) {
    const Buffer *buffer = bufferAt(array.argument);
    return buffer ? std::tuple(buffer->address, buffer->tableLevels,
                               buffer->recordBytes, buffer->run)
                  : std::tuple<char *, int64_t, int64_t, int64_t>();
  };
  std::vector<std::string> bindings;
  for (const Array &array : manifest.arrays) {
    auto same = make_filter_range(manifest.arrays, [&](const Array &other) {
      return placeOf(other) == placeOf(array) && other.type == array.type;
    });
    if (std::get<0>(placeOf(array)) &&
        same.begin()->argument != array.argument &&
        any_of(same, std::mem_fn(&Array::written)))
      bindings.push_back(bufferAt(array.argument)->name + "=" +
                         bufferAt(same.begin()->argument)->name);
  }
  return bindings;
}

Expected<const Kernel &>
KernelStore::find(const __stencil_kernel &embedded, const Sizes &sizes,
                  function_ref<const Buffer *(int64_t)> bufferAt,
                  const std::string &tunedFolder) {
  Files files;
  for (const __stencil_file &file :
       ArrayRef(embedded.__files, embedded.__file_count))
    files[file.__name] = file.__text;
  Bindings bindings;
  for (const auto &[size, value] : sizes)
    bindings.push_back(formatv("{0}={1}", size, value));

  // Only the kernel for these sizes and modes says which arrays are in use.
  if (files.contains("may-merge")) {
    Expected<const Kernel &> distinct =
        findBound(embedded.__name, files, bindings, "");
    if (!distinct)
      return distinct;
    append_range(bindings, findAliases(distinct->manifest, bufferAt));
  }
  return findBound(embedded.__name, files, bindings, tunedFolder);
}

} // namespace stencil::runtime
