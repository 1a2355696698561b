// What passes between the device and the host at each site: the op on one side,
// and on the other a C function that works on addresses alone.
#ifndef STENCIL_FRONTEND_HOST_HOSTLINKS_H
#define STENCIL_FRONTEND_HOST_HOSTLINKS_H

#include "frontend/host/SiteTraffic.h"

namespace stencil::frontend {

/// Numbers the sites in the IR until they get their ops.
constexpr llvm::StringLiteral kSiteAttribute = "stencil.site";

class HostLinks {
public:
  HostLinks(const ImportParts &parts, Captures &captures)
      : ast(parts.ast), facts(parts.facts), context(parts.context),
        ir(parts.ir), pointers(parts.pointers), storage(parts.storage),
        files(parts.files), captures(captures) {}

  /// Replaces the site's marker.
  void emit(const HostSite &site, const SiteTraffic &traffic);
  /// What the original code does after it, for all the sites of its text.
  void emitRecord(const HostSite &site, ArrayRef<const SiteTraffic *> copies);
  /// The number of an object of the host's, or of an outermost one of the
  /// device's, among the addresses that the runtime keeps.
  unsigned placeOf(const Object &object);
  /// These give an expression for a `void *`.
  std::string addressOf(const Object &object);
  std::string addressOf(const clang::FunctionDecl *function);
  void finish();

private:
  struct Exchange;

  std::string pass(Exchange &exchange, Value value, StringRef hostType);
  std::string passIndex(Exchange &exchange, Value value);
  std::string passPointer(Exchange &exchange, const Address &pointer);
  std::string give(const SiteTraffic &traffic);
  void share(Exchange &exchange, const HostSite &site, Object &object);
  void touch(Exchange &exchange, const HostSlice &slice, bool isAlias);

  clang::ASTContext &ast;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  Pointers &pointers;
  ObjectStorage &storage;
  OtherFiles &files;
  Captures &captures;

  llvm::DenseMap<const void *, unsigned> places;
  llvm::DenseSet<const Object *> owners, texts;
  std::string cases;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_HOSTLINKS_H
