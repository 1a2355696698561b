#include "runtime/KernelStore.h"

#include "runtime/Cache.h"
#include "runtime/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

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

static Expected<Files> specialise(StringRef name, const Files &embedded,
                                  const Sizes &sizes) {
  std::vector<std::string> command = {kTranslator, "imported.mlir", "-o", "."};
  for (StringRef option : split(embedded.at("options"), '\n'))
    if (!option.empty())
      command.push_back(option.str());
  std::vector<std::string> bindings;
  for (const auto &[size, value] : sizes) {
    bindings.push_back(formatv("{0}={1}", size, value));
    command.push_back("--bind=" + bindings.back());
  }

  Files key = embedded;
  key["command"] = join(command, "\n");
  if (Error error = identifyProgram(kTranslator).moveInto(key["translator"]))
    return error;
  Expected<Files> made =
      cachedFiles(key, [&](const std::string &folder) -> Error {
        if (Error error = writeFiles(folder, embedded))
          return error;
        return Process::run(command, folder);
      });
  if (!made)
    return failure("cannot specialise it for {0}: {1}", join(bindings, ", "),
                   toString(made.takeError()));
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

Expected<const Kernel &> KernelStore::find(const __stencil_kernel &embedded,
                                           const Sizes &sizes,
                                           const std::string &tunedFolder) {
  Files files;
  for (const __stencil_file &file :
       ArrayRef(embedded.__files, embedded.__file_count))
    files[file.__name] = file.__text;
  auto key = std::tuple(files, sizes, tunedFolder);
  if (auto known = kernels.find(key); known != kernels.end())
    return known->second;

  bool isIr = files.contains("imported.mlir") && files.contains("options");
  Expected<Kernel> kernel =
      parseKernel(isIr ? specialise(embedded.__name, files, sizes) : files);
  if (kernel && !tunedFolder.empty())
    kernel = readTuned(*kernel, tunedFolder + "/" + embedded.__name);
  if (!kernel)
    return kernel.takeError();
  return kernels.emplace(std::move(key), std::move(*kernel)).first->second;
}

} // namespace stencil::runtime
