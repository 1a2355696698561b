#include "frontend/host/SiteTraffic.h"

#include "frontend/host/HostLinks.h"
#include "frontend/host/HostSites.h"
#include "frontend/host/HostView.h"
#include "frontend/host/KnownCalls.h"
#include "frontend/host/Messages.h"
#include "frontend/host/Recorders.h"
#include "frontend/host/Skeleton.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/program/OtherFiles.h"
#include "frontend/program/SameType.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

using enum HostAccess;

/// Whether a number of the host's helps to give an index or a loop's bound.
static bool shapesKernel(Value number) {
  llvm::SetVector<Value> reached;
  reached.insert(number);
  for (size_t next = 0; next < reached.size(); ++next)
    for (mlir::Operation *user : Value(reached[next]).getUsers()) {
      auto store = dyn_cast<memref::StoreOp>(user);
      if (store && store.getIndices().empty())
        reached.insert(store.getMemRef());
      else if (isa<scf::YieldOp>(user))
        reached.insert_range(user->getParentOp()->getResults());
      for (Value result : user->getResults()) {
        if (result.getType().isIndex())
          return true;
        if (result.getType().isInteger() && !result.getType().isInteger(1))
          reached.insert(result);
      }
    }
  return false;
}

namespace {

class TrafficFinder {
public:
  TrafficFinder(ArrayRef<const HostSite *> sites, const ImportParts &parts);
  SiteTraffic of(const HostSite &site);
  bool hasLearnt = false;

private:
  bool isOnDevice(const Object &object) const {
    return !object.host || used.contains(&object);
  }
  void add(const HostEffects &effects, bool onlyKept);
  void add(Object &object, HostAccess access, bool isDeep);
  void add(const HostSlice &slice);
  void addPointer(Object &pointer, HostAccess access, bool isDeep);
  void addArray(Object &array, HostAccess access);
  void addOtherNames(const Object &container, HostAccess access);
  void addParts(Object &object);
  void addKept(const HostSite &site);
  void addOutliving();
  void settle(const HostSite &site, Object &object, HostAccess access);
  void checkNests(const HostSite &site);
  void supplyElements(const HostSite &site);

  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  ObjectTree &tree;
  HostView &host;
  HostSites &hostSites;
  ArrayRef<const HostSite *> sites;
  llvm::DenseSet<const Object *> used, changed;

  // For the site in hand.
  SiteTraffic traffic;
  llvm::MapVector<Object *, HostAccess> leaves;
  llvm::DenseSet<std::pair<const Object *, HostAccess>> followed;
  /// The variables from which the site follows pointers that the import has
  /// not.
  SmallVector<const clang::VarDecl *> untraced;
  bool reachesEscaped = false, wantsArrays = true;
};

} // namespace

TrafficFinder::TrafficFinder(ArrayRef<const HostSite *> sites,
                             const ImportParts &parts)
    : uses(parts.uses), facts(parts.facts), context(parts.context),
      tree(parts.tree), host(parts.host), hostSites(parts.sites), sites(sites) {
  changed.insert_range(parts.storage.writesSince({}));
  used = changed;
  used.insert_range(parts.storage.readsSince({}));
  // A pointer that chooses among arrays makes arguments of them all.
  for (const Object &object : tree.all())
    if (object.targets.arrays.size() > 1)
      used.insert_range(object.targets.arrays);
  for (const HostSite *site : sites)
    if (llvm::any_of(site->effects.slices, [&](const HostSlice &slice) {
          return slice.bytes && used.contains(slice.address.arrays[0]);
        }))
      used.insert_range(site->effects.inputs);
}

/// The variable, or the target of a pointer, that an object is a part of.
static const Object &ownerOf(const Object &object) {
  const Object *parent = object.parent;
  bool isOwned =
      parent &&
      (parent->shape != Shape::Pointer ||
       (parent->isInContainer() &&
        llvm::is_contained({ContainerKind::Vector, ContainerKind::UniquePtr},
                           containerKindOf(parent->parent->type))));
  return isOwned ? ownerOf(*parent) : object;
}

/// A container that the kernel does not use by this name, such as one that a
/// writer refers to, may still be one of the kernel's.
void TrafficFinder::addOtherNames(const Object &container, HostAccess access) {
  const Object &owner = ownerOf(container);
  for (const Object &array : tree.all()) {
    if (!array.host || !array.type.isNull() || !array.parent->isInContainer())
      continue;
    const Object &other = *array.parent->parent, &otherOwner = ownerOf(other);
    if (!(access == Read ? changed : used).contains(&array) ||
        &owner == &otherOwner || !isSameType(container.type, other.type) ||
        (!owner.isIndirect && !otherOwner.isIndirect))
      continue;
    // Two parameters are seldom one vector, which is not worth a copy.
    if (!owner.parent && !otherOwner.parent)
      host.addCheck(
          container.name + " is not " + other.name,
          "(" + container.ifReachable(container.host->address()) + ") != (" +
              other.ifReachable(other.host->address(), "(void *)1") + ")",
          1,
          "'" + container.name + "' and '" + other.name +
              "' are one container; use one name for it in the region");
    else if (hostSites.mayBeReached(array, container.variable))
      untraced.push_back(container.variable);
  }
}

void TrafficFinder::addArray(Object &array, HostAccess access) {
  if (!wantsArrays || !array.host)
    return;
  if (!array.buffers.empty() && isOnDevice(array)) {
    traffic.slices.push_back(
        {{.buffers = array.buffers, .arrays = {&array}}, access});
    return;
  }
  const Object *holder = array.type.isNull() ? array.parent : nullptr;
  bool isOwned =
      holder && holder->isInContainer() && isOwner(holder->parent->type);
  if (isOwned && access != Write)
    addOtherNames(*holder->parent, access);
  // It may point into one of the kernel's arrays of the same struct.
  if (QualType element = innermostOf(array.element);
      array.isIndirect && !isOwned && shapeOf(element) == Shape::Record &&
      llvm::any_of(tree.all(), [&](const Object &other) {
        return other.host && !other.buffers.empty() && isOnDevice(other) &&
               isSameType(innermostOf(other.element), element);
      }))
    untraced.push_back(array.variable);
  bool isText = array.element->isCharType() &&
                !(array.variable && isViewOfBytes(array.variable));
  // The kernel may also know it by a pointer, such as a parameter.
  auto mayPointAtIt = [&](const Object &other) {
    return other.host && !other.buffers.empty() && isOnDevice(other) &&
           ownerOf(other).isIndirect && &ownerOf(other) != &ownerOf(array) &&
           (!other.type.isNull() || &ownerOf(other) == &other) &&
           isSameType(tableShapeOf(other.element)
                          ? innermostOf(tableShapeOf(other.element)->data)
                          : other.element,
                      innermostOf(array.element)) &&
           hostSites.mayBeReached(array, other.variable);
  };
  if (llvm::any_of(tree.all(), mayPointAtIt))
    traffic.aliases[&array] |= access != Read;
  if (array.isIndirect && !isOwned && !isText &&
      (array.element->isVoidType() ||
       shapeOf(innermostOf(array.element)) == Shape::Scalar))
    traffic.aliases[&array] |= access != Read;
  if (!array.buffers.empty() && !isPlain(array.element) &&
      array.element->isPointerType())
    untraced.push_back(array.variable);
}

void TrafficFinder::add(const HostSlice &slice) {
  if (!slice.address.buffers.empty() &&
      llvm::all_of(slice.address.arrays,
                   [&](const Object *array) { return isOnDevice(*array); }))
    return traffic.slices.push_back(slice);
  size_t first = traffic.slices.size();
  llvm::SaveAndRestore evenIfListed(wantsArrays, true);
  for (Object *array : slice.address.arrays)
    if (!slice.isMessage || isOnDevice(*array))
      addArray(*array, slice.access);
  for (HostSlice &whole : llvm::drop_begin(traffic.slices, first))
    whole.isComputed = slice.isComputed, whole.isMessage = slice.isMessage;
}

void TrafficFinder::addPointer(Object &pointer, HostAccess access,
                               bool isDeep) {
  leaves[&pointer] = std::max(leaves.lookup(&pointer), access);
  if (!isDeep || pointer.type->isNullPtrType() ||
      pointer.type->isFunctionPointerType())
    return;
  bool isVector =
      pointer.isInContainer() &&
      containerKindOf(pointer.parent->type) == ContainerKind::Vector;
  if (!isVector)
    access = innermostOf(elementOf(pointer.type)).isConstQualified() ? Read
                                                                     : Perhaps;
  const Address &targets =
      pointer.fixed ? pointer.fixed->address : pointer.targets;
  if (wantsArrays && pointer.host && targets.isNull() && !isVector &&
      mayHoldPointers(pointer.type))
    untraced.push_back(pointer.variable);
  for (Object *array : targets.arrays)
    add(*array, access, true);
  for (Object *target : targets.objects)
    add(target->isElement() ? *target->parent : *target, access, true);
}

/// A pointer that the import never met may lead to any of the arrays.
static bool hasUnmetPointers(const Object &object) {
  if (!object.type.isNull() && !mayHoldPointers(object.type))
    return false;
  if (object.shape == Shape::Record)
    return llvm::any_of(membersOf(object.type), [&](const Member &member) {
      return !object.children.contains(
                 reinterpret_cast<intptr_t>(member.declaration)) &&
             mayHoldPointers(member.type);
    });
  if (object.shape == Shape::Array)
    return object.buffers.empty() && mayHoldPointers(object.element) &&
           object.children.size() < size_t(object.extent.value_or(1));
  return object.children.empty() && mayHoldPointers(object.type);
}

void TrafficFinder::add(Object &object, HostAccess access, bool isDeep) {
  if (object.constant || (isDeep && !followed.insert({&object, access}).second))
    return;
  if (object.shape == Shape::Scalar) {
    leaves[&object] = std::max(leaves.lookup(&object), access);
    return;
  }
  if (object.shape == Shape::Pointer)
    return addPointer(object, access, isDeep);
  if (!isDeep)
    return;
  for (auto [link, child] : object.children)
    add(*child,
        std::min(access, child->shape == Shape::Scalar ? Write : Perhaps),
        true);
  if (object.shape == Shape::Array)
    addArray(object, access);
  // One that grows is not the kernel's.
  if (object.host && wantsArrays && object.shape == Shape::Container &&
      access != Write && !object.children.contains(Object::kData))
    addOtherNames(object, access);
  if (object.host && wantsArrays && hasUnmetPointers(object))
    untraced.push_back(object.variable);
}

void TrafficFinder::add(const HostEffects &effects, bool onlyKept) {
  for (const HostSlice &slice : effects.slices)
    if (onlyKept)
      add({.address = {.arrays = slice.address.arrays},
           .access = std::min(slice.access, Perhaps),
           .isMessage = slice.isMessage});
    else
      add(slice);
  for (auto [position, reached] : llvm::enumerate(effects.objects)) {
    llvm::SaveAndRestore listed(wantsArrays,
                                position >= effects.firstListed.value_or(0));
    if (!onlyKept || reached.isDeep)
      add(*reached.object, reached.access, reached.isDeep);
  }
  reachesEscaped |= effects.reachesEscaped;
  llvm::append_range(untraced, effects.untraced);
}

/// What other sites may have left pointers to, in variables that this one uses.
void TrafficFinder::addKept(const HostSite &site) {
  std::set<std::string> holders = site.effects.holders;
  llvm::SetVector<const HostSite *> keepers;
  for (size_t known = 0; known != holders.size();) {
    known = holders.size();
    for (const HostSite *other : sites)
      if (other->effects.keepsPointers &&
          llvm::any_of(other->effects.holders, [&](const std::string &key) {
            return holders.contains(key);
          })) {
        holders.insert(other->effects.holders.begin(),
                       other->effects.holders.end());
        keepers.insert(other);
      }
  }
  for (const HostSite *keeper : keepers)
    if (keeper != &site)
      add(keeper->effects, /*onlyKept=*/true);
  if (!site.effects.completesRequests)
    return;
  for (const HostSite *starter : sites)
    if (starter->effects.awaited)
      add(*starter->effects.awaited, /*onlyKept=*/true);
}

void TrafficFinder::addParts(Object &object) {
  add(object, Read, false);
  if (object.shape != Shape::Pointer)
    for (auto [link, child] : object.children)
      addParts(*child);
}

/// If the site leaves the region, the rest of the program sees the host's
/// variables. So the host must first be told those that the region has changed.
void TrafficFinder::addOutliving() {
  for (size_t next = 0; next < tree.all().size(); ++next) {
    Object &object = tree.all()[next];
    if (!object.host || !object.isWritten ||
        (!object.isIndirect && !uses.isLiveAfter(object.variable)))
      continue;
    if (!object.isOpen && (isa<ParmVarDecl>(object.variable) ||
                           !uses.isUnchangedAtEntry(object.variable) ||
                           object.variable->hasInit()))
      host.inPrologue([&] { host.open(object); });
    add(object, Read, false);
  }
}

void TrafficFinder::settle(const HostSite &site, Object &object,
                           HostAccess access) {
  if (!isOnDevice(object))
    return;
  if (object.type.isConstQualified() && access == Perhaps)
    access = Read;
  bool isNumber = object.shape == Shape::Scalar && !object.isInContainer();
  bool isReplied =
      isNumber && access != Read &&
      (access == Write || !object.fixed || object.type->isRealFloatingType() ||
       !(object.assumed || context.options.bindAtLaunch ||
         shapesKernel(object.fixed->scalar)));
  if ((!object.host || object.isWritten) && !site.overwritten.contains(&object))
    traffic.shared.insert(&object);
  if (access != Read && !isReplied && object.host &&
      !object.type->isReferenceType())
    traffic.watched.insert(object.isInContainer() ? object.parent : &object);
  if (!isReplied)
    return;
  traffic.replies.insert(&object);
  if (&object == site.result)
    return;
  hasLearnt |= facts.assigned.insert(object.key).second;
  hasLearnt |= facts.hostWrites[site.key()].insert(object.key).second;
}

void TrafficFinder::checkNests(const HostSite &site) {
  // A function that the host calls may fill arrays of its own.
  ArrayRef<HostSlice> slices =
      llvm::any_of(
          site.code,
          [](const Stmt *code) { return isLoop(code) || isDirective(code); })
          ? site.effects.slices
          : traffic.slices;
  const auto *computed =
      llvm::find_if(slices, std::mem_fn(&HostSlice::isComputed));
  if (computed == slices.end() || site.pragma)
    return;
  if (!site.reason.number.empty() &&
      facts.neededByNests.insert(site.reason.number).second)
    hostSites.startAfresh();
  Refusal refusal = site.reason;
  refusal.notes.push_back(
      {site.location, "the host would have to run all of this, which computes "
                      "the elements of '" +
                          computed->address.arrays[0]->name + "'"});
  throw refusal;
}

/// A print of a few elements need not stop, if the device looks them up.
void TrafficFinder::supplyElements(const HostSite &site) {
  if (site.kind != HostSite::Kind::Statements || site.pragma ||
      !site.effects.isQuiet || !traffic.replies.empty() ||
      traffic.slices.empty() ||
      !llvm::all_of(traffic.slices, [&](const HostSlice &slice) {
        return slice.access == Read && slice.bytes && slice.repeats.empty();
      }))
    return;
  for (const Stmt *statement : site.code)
    for (const Expr *operand : operandsOf(statement))
      if (site.effects.elements.contains(operand) &&
          llvm::all_of(site.effects.elements.lookup(operand),
                       [&](const Object *array) { return isOnDevice(*array); }))
        hasLearnt |= facts.supplied.try_emplace(operand, true).second;
}

SiteTraffic TrafficFinder::of(const HostSite &site) {
  traffic = {};
  leaves.clear();
  followed.clear();
  untraced.clear();
  reachesEscaped = false;
  add(site.effects, /*onlyKept=*/false);
  addKept(site);
  for (const NamedLocal &name : site.names)
    addParts(*name.object);
  for (Object *number : llvm::make_second_range(site.supplied))
    add(*number, Read, false);
  // To reach the site, the host repeats each call on the way to it, except
  // those that it has not yet returned from.
  SmallVector<const SteeredCall *> calls = {site.call};
  for (const PathStep &step : llvm::reverse(site.path)) {
    if (step.opener || (step.call && step.call->site))
      break;
    calls.push_back(step.call);
  }
  for (const SteeredCall *call : calls)
    if (call && call->self)
      add(*call->self, Read, false);

  bool isListed = site.effects.firstListed.has_value();
  if (reachesEscaped || !untraced.empty() || site.effects.callsUnknown)
    for (Object &object : tree.all()) {
      if (!object.host || !isOnDevice(object) ||
          !hostSites.mayBeReached(object, untraced))
        continue;
      if (object.shape != Shape::Array)
        add(object, Perhaps, false);
      else if (!object.buffers.empty() && !isListed)
        addArray(object, !object.isIndirect && object.element.isConstQualified()
                             ? Read
                             : Perhaps);
    }
  if (site.effects.mayLeave)
    addOutliving();
  for (auto [object, access] : leaves)
    settle(site, *object, access);
  checkNests(site);
  supplyElements(site);
  traffic.isLogged = site.effects.isQuiet && traffic.replies.empty() &&
                     traffic.slices.empty() && traffic.aliases.empty();
  return std::move(traffic);
}

std::vector<SiteTraffic> findTraffic(ArrayRef<const HostSite *> sites,
                                     const ImportParts &parts) {
  TrafficFinder finder(sites, parts);
  auto findAll = [&] {
    std::vector<SiteTraffic> all;
    for (const HostSite *site : sites)
      all.push_back(finder.of(*site));
    return all;
  };
  // What one site sets, the others must be told.
  for (const SiteTraffic &traffic : findAll())
    for (Object *object : traffic.replies)
      object->isWritten = true;
  if (finder.hasLearnt)
    parts.context.retry();
  return findAll();
}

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
