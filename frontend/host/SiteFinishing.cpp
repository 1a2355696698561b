// Turns the sites into ops, host text and remarks, once the import has ended.
#include "frontend/host/HostSites.h"

#include "frontend/host/HostLinks.h"
#include "frontend/host/Messages.h"
#include "frontend/host/Recorders.h"
#include "frontend/host/Skeleton.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/program/OtherFiles.h"

using namespace clang;

namespace stencil::frontend {

static std::string describe(const HostSite &site, const SiteTraffic &traffic) {
  std::string what = site.kind == HostSite::Kind::ScopeEnd
                         ? "the host ends this variable's life"
                     : site.reason.isAssertion ? "the host reports it if this "
                                                 "assertion fails"
                                               : "the host runs this";
  if (traffic.isLogged)
    return what + ", and the device does not wait";
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      copied;
  for (const HostSlice &slice : traffic.slices)
    for (const Object *array : slice.address.arrays)
      copied.insert(
          (slice.bytes || slice.isMessage ? "part of '" : "all of '") +
          array->name + "'");
  return what + ", and the device stops" +
         (copied.empty() ? "" : "; it may touch " + llvm::join(copied, ", "));
}

/// As in `char name[80];`, where nothing runs.
static bool onlyDeclares(const HostSite &site) {
  return site.kind == HostSite::Kind::Statements &&
         llvm::all_of(site.code, [](const Stmt *code) {
           return isa<DeclStmt>(code) && partsOf(code).empty();
         });
}

static void removePragma(const IfStmt *marker, const ASTContext &ast,
                         Captures &captures) {
  const SourceManager &sources = ast.getSourceManager();
  CharSourceRange range =
      sources.getImmediateExpansionRange(marker->getIfLoc());
  if (range.getBegin().isFileID() &&
      *sources.getCharacterData(range.getBegin()) == '#')
    captures.insertions.push_back({range.getBegin().getRawEncoding(),
                                   sources.getFileOffset(range.getEnd()) -
                                       sources.getFileOffset(range.getBegin()),
                                   ""});
}

void HostSites::finish(Captures &captures) {
  // A loop that was imported twice has left sites behind.
  SmallVector<const HostSite *> live;
  ir.getKernel().walk([&](scf::ExecuteRegionOp marker) {
    if (auto id = marker->getAttrOfType<mlir::IntegerAttr>(kSiteAttribute))
      live.push_back(&sites[id.getInt()]);
  });
  if (live.empty())
    return;
  llvm::sort(live, [](const HostSite *left, const HostSite *right) {
    return left->id < right->id;
  });
  std::vector<SiteTraffic> traffic = findTraffic(live, parts);
  const auto *unasked = llvm::find_if(live, [](const HostSite *site) {
    return !site->pragma && !site->reason.isAssertion;
  });
  if (unasked != live.end() && !hasSweep()) {
    Refusal refusal = (*unasked)->reason;
    refusal.notes.push_back({(*unasked)->location,
                             "the host would run this, and no loop over the "
                             "grid would be left for the device"});
    throw refusal;
  }
  HostLinks links(parts, captures);
  for (auto [site, own] : llvm::zip(live, traffic)) {
    links.emit(*site, own);
    if (site->pragma)
      removePragma(site->pragma, ast, captures);
    if (!own.isLogged || !onlyDeclares(*site))
      context.noteRemark(site->location, describe(*site, own));
  }
  printSkeletons(live, links, parts, captures);
  insertRecorders(live, traffic, links, context, captures);
  links.finish();
  for (const HostSite *site : live)
    for (const FunctionDecl *callee : site->effects.messages) {
      llvm::SaveAndRestore atSite(context.point, site->location);
      parts.files.requireHostSource(callee, "a host statement calls MPI there");
      parts.files.enclose(callee->getASTContext(), redirectionOf(callee),
                          wrapperOf(callee));
    }
}

} // namespace stencil::frontend
