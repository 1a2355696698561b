// Of all that a site touches, what the device holds too. That is known only
// when the whole region has been imported.
#ifndef STENCIL_FRONTEND_HOST_SITETRAFFIC_H
#define STENCIL_FRONTEND_HOST_SITETRAFFIC_H

#include "frontend/host/HostSite.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace stencil::frontend {

struct SiteTraffic {
  /// Numbers and pointers that the host is told before the site.
  llvm::SetVector<Object *> shared;
  /// Numbers that the device is told after it.
  llvm::SetVector<Object *> replies;
  /// What the kernel relies on, and the site is able to change.
  llvm::SetVector<Object *> watched;
  std::vector<HostSlice> slices;
  /// The host's own objects, which may lie in the device's arrays or hold them;
  /// and whether it writes to each.
  llvm::MapVector<Object *, bool> aliases;
  /// The same, where it touches only known parts.
  std::vector<HostSlice> aliasedParts;
  /// Strings, which the launch checks are not in the device's arrays.
  llvm::SetVector<Object *> texts;
  bool isLogged = false;

  /// Whether what the device goes on to compute depends on the site.
  bool gives() const {
    return !replies.empty() || llvm::any_of(slices, [](const HostSlice &slice) {
      return slice.access != HostAccess::Read;
    });
  }
};

/// Whether its type says how many bytes an object has.
inline bool hasKnownSize(const Object &object) {
  return !object.type.isNull() && !object.type->isIncompleteType() &&
         !object.type->isVariablyModifiedType() &&
         (object.shape != Shape::Array || object.extent);
}

/// One for each site. Starts again if the import must allow for what it finds.
std::vector<SiteTraffic> findTraffic(ArrayRef<const HostSite *> sites,
                                     const ImportParts &parts);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_SITETRAFFIC_H
