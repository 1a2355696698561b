#include "frontend/host/OtherNames.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/HostView.h"
#include "frontend/host/KnownCalls.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/program/SameType.h"
#include "frontend/regions/Uses.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

using Proof = OtherName::Proof;

namespace {
/// Where an object lies: in a variable, or in what a pointer points into.
struct Whereabouts {
  /// The types of that whole and of the object, without their array bounds.
  QualType whole, part;
  /// Whether the whole may itself be a part of something with another name.
  bool isView;
  /// Null if the import has no object for the whole.
  const Object *outermost = nullptr;
  /// The members that lead from the whole to the object.
  SmallVector<const Object *> path{};
  bool isArray = true;
  /// Whether the kernel indexes it, so that it cannot lie in a lone number.
  bool isGrid = false;
};
} // namespace

static bool ownsAlone(QualType type) {
  return llvm::is_contained({ContainerKind::Vector, ContainerKind::UniquePtr},
                            containerKindOf(type));
}

static const Object &outermostOf(const Object &object) {
  const Object *whole = &object;
  while (whole->parent && whole->parent->shape != Shape::Pointer)
    whole = whole->parent;
  return *whole;
}

/// The container among whose elements an object lies, if any.
static const Object *ownerOf(const Object &object) {
  const Object *pointer = outermostOf(object).parent;
  return pointer && pointer->isInContainer() && ownsAlone(pointer->parent->type)
             ? pointer->parent
             : nullptr;
}

static QualType partOf(const Object &object) {
  return innermostOf(object.shape == Shape::Array ? object.element
                                                  : object.type);
}

static Whereabouts locationOf(const Object &object) {
  if (object.isInContainer())
    return locationOf(*object.parent);
  const Object &outermost = outermostOf(object);
  Whereabouts location{.whole = partOf(outermost),
                       .part = partOf(object),
                       .isView = outermost.isIndirect && !ownerOf(object),
                       .outermost = &outermost,
                       .isArray =
                           object.shape == Shape::Array || object.isElement()};
  for (const Object *part = &object; part != &outermost; part = part->parent)
    if (part->parent->shape == Shape::Record)
      location.path.insert(location.path.begin(), part);
  return location;
}

/// The object's own, and then those of the rows or elements that it leads to,
/// if these have no objects.
static SmallVector<Whereabouts> locationsOf(const Object &object) {
  SmallVector<Whereabouts> locations = {locationOf(object)};
  auto data = object.children.find(Object::kData);
  bool isOpened = object.shape == Shape::Container &&
                  data != object.children.end() &&
                  !data->second->children.empty();
  if (isOpened || (object.shape != Shape::Container &&
                   (object.shape != Shape::Array || !object.children.empty())))
    return locations;
  for (QualType level = partOf(object);
       shapeOf(level) == Shape::Container ||
       (shapeOf(level) == Shape::Pointer && !level->isNullPtrType());) {
    QualType element = innermostOf(elementOf(level));
    locations.push_back({element, element, !ownsAlone(level)});
    level = element;
  }
  return locations;
}

/// Whether an `outer` is or has an `inner`; if `inArray`, as an element.
static bool hasPart(QualType outer, QualType inner, bool inArray) {
  inArray &= shapeOf(outer) != Shape::Array;
  outer = innermostOf(outer);
  if (isSameType(outer, inner))
    return !inArray;
  const RecordDecl *record = outer->getAsRecordDecl();
  if (!record || !record->getDefinition() ||
      (!isPlain(outer) &&
       record->getASTContext().getSourceManager().isInSystemHeader(
           record->getLocation())))
    return false;
  return llvm::any_of(membersOf(outer), [&](const Member &member) {
    return hasPart(member.type, inner, inArray);
  });
}

/// Null unless the object is a field or a base.
static const NamedDecl *memberOf(const Object &object) {
  if (object.parent->shape == Shape::Record)
    for (const Member &member : membersOf(object.parent->type))
      if (reinterpret_cast<intptr_t>(member.declaration) == object.link)
        return member.declaration;
  return nullptr;
}

/// By name, since each file has its own declarations.
static bool isSameMember(const Object *one, const Object *other) {
  return memberOf(*one)->getNameAsString() ==
         memberOf(*other)->getNameAsString();
}

/// `isViewed` says that characters may be the bytes of other data.
static bool isBytes(QualType type, bool isViewed) {
  return type->isVoidType() || (isViewed && type->isCharType());
}

/// Whether the whole of `view` may lie so that the two objects meet.
static bool mayLieIn(const Whereabouts &view, const Whereabouts &other,
                     bool isViewed) {
  if (!view.isView)
    return false;
  if (isBytes(view.whole, isViewed) ||
      (other.isArray && isBytes(other.part, isViewed)) ||
      hasPart(other.part, view.whole,
              view.isGrid && view.path.empty() && !other.isArray))
    return true;
  // An array of numbers may be seen as one of structs.
  if (SmallVector<Strand> strands = strandsOf(view.whole);
      view.isArray && other.isArray && view.path.empty() &&
      strands.size() == 1 && isSameType(strands[0].scalar, other.part))
    return true;
  for (ArrayRef<const Object *> path = other.path; !path.empty();
       path = path.drop_front())
    if (isSameType(path.front()->parent->type, view.whole) &&
        llvm::all_of(llvm::zip(path, view.path), [](auto members) {
          return std::apply(isSameMember, members);
        }))
      return true;
  return false;
}

static bool mayMeet(const Whereabouts &one, const Whereabouts &other,
                    bool isViewed) {
  return (!one.outermost || one.outermost != other.outermost) &&
         (mayLieIn(one, other, isViewed) || mayLieIn(other, one, isViewed));
}

static bool mayMeet(const Whereabouts &touched, const Object &kernels,
                    bool isViewed) {
  return llvm::any_of(locationsOf(kernels), [&](Whereabouts location) {
    location.isGrid = kernels.shape == Shape::Array;
    return mayMeet(touched, location, isViewed);
  });
}

OtherNames::OtherNames(const ImportParts &parts, const Objects &used,
                       const Objects &changed)
    : ast(parts.ast), uses(parts.uses), tree(parts.tree), host(parts.host),
      escapes(parts.sites.getEscapes()), used(used), changed(changed) {}

SmallVector<Object *> OtherNames::candidatesFor(const VarDecl *variable,
                                                HostAccess access) {
  SmallVector<Object *> found;
  for (Object &object : tree.all()) {
    bool isLeaf =
        object.shape == Shape::Scalar || object.shape == Shape::Pointer;
    if (!object.host || (!isLeaf && object.buffers.empty()) ||
        !(access == HostAccess::Read ? changed : used).contains(&object))
      continue;
    if (!variable && object.variable && !object.isIndirect &&
        uses.isPrivate(object.variable))
      continue;
    if (escapes.mayShare(variable, object.variable))
      found.push_back(&object);
  }
  return found;
}

void OtherNames::requireApart(const Object &one, const Object &other,
                              const std::string &test) {
  host.addCheck(formatv("{0} is not {1}", one.name, other.name),
                one.ifReachable(other.ifReachable("(" + test + ")", "1"), "1"),
                1,
                formatv("'{0}' and '{1}' share their elements; use one name "
                        "for them in the region",
                        one.name, other.name));
}

/// Whether a pointer to an `outer` may start before one of the kernel's arrays,
/// and run on into it.
bool OtherNames::mayStartInside(const Object &kernels, QualType outer) {
  Whereabouts own = locationOf(kernels);
  if (!own.path.empty())
    return shapeOf(outer) != Shape::Scalar || outer->isCharType();
  if (!isPlain(own.part))
    return escapes.isSliced(kernels.variable);
  if (!own.isView)
    return false;
  const Object *pointer = own.outermost->parent;
  if (!pointer || pointer->isInContainer() || !pointer->type->isPointerType())
    return true;
  return escapes.isSliced(kernels.variable) &&
         placeOf(*pointer) != PointerStarts::Place::AtStart;
}

PointerStarts::Place OtherNames::placeOf(const Object &pointer) {
  const NamedDecl *declaration =
      pointer.parent ? memberOf(pointer) : pointer.variable;
  return declaration ? starts.placeOf(declaration)
                     : PointerStarts::Place::Unknown;
}

SmallVector<Object *> OtherNames::beyond(const Object &array,
                                         HostAccess access) {
  SmallVector<Object *> found = candidatesFor(array.variable, access);
  llvm::erase_if(found, [&](const Object *other) {
    return !other->type.isNull() || !isPlain(other->element) ||
           !mayMeet(locationOf(array), *other, false) ||
           placeOf(*other->parent) != PointerStarts::Place::Inside;
  });
  return found;
}

/// Whether one of the two lies in a container that the other may be, or lie in.
bool OtherNames::mayShareOwner(const Object &touched, const Object &kernels) {
  for (const Object *one = &touched; one; one = ownerOf(*one))
    for (const Object *part = &kernels; part; part = ownerOf(*part)) {
      const Object &other = part->isInContainer() ? *part->parent : *part;
      if ((one == &touched && &other == &kernels) ||
          !mayMeet(locationOf(*one), locationOf(other), false))
        continue;
      if (one->parent || other.parent || one->shape != Shape::Container ||
          other.shape != Shape::Container)
        return true;
      // Two parameters are seldom one vector, which is not worth a copy.
      requireApart(*one, other,
                   one->host->address() + " != " + other.host->address());
    }
  return false;
}

SmallVector<OtherName> OtherNames::of(const Object &touched,
                                      HostAccess access) {
  SmallVector<OtherName> names;
  SmallVector<Whereabouts> locations = locationsOf(touched);
  for (Object *other : candidatesFor(touched.variable, access)) {
    bool isViewed = escapes.isViewedAsBytes(other->variable);
    auto meets = [&](const Whereabouts &location) {
      return !other->isInContainer() && mayMeet(location, *other, isViewed);
    };
    if (other == &touched)
      continue;
    if (mayShareOwner(touched, *other) ||
        llvm::any_of(llvm::drop_begin(locations), meets)) {
      names.push_back({other, Proof::None});
    } else if (meets(locations.front())) {
      names.push_back({other, mayStartInside(*other, locations.front().part)
                                  ? Proof::Bytes
                                  : Proof::Start});
    }
  }
  return names;
}

/// What the pointers in a value may point at: `void` for anything, and null if
/// it has none.
static QualType targetOf(QualType type, const ASTContext &ast) {
  if (containerKindOf(type) == ContainerKind::Vector)
    return targetOf(elementOf(type), ast);
  if (!mayHoldPointers(type))
    return mayPointAtText(type) ? ast.CharTy : QualType();
  if (shapeOf(type) != Shape::Pointer && shapeOf(type) != Shape::Container)
    return ast.VoidTy;
  QualType element = innermostOf(elementOf(type));
  return !element->isIncompleteType() && targetOf(element, ast).isNull()
             ? element
             : ast.VoidTy;
}

SmallVector<OtherName>
OtherNames::behind(QualType type, const VarDecl *variable, HostAccess access) {
  SmallVector<OtherName> names;
  QualType target = targetOf(type, ast);
  if (target.isNull())
    return names;
  for (Object *other : candidatesFor(variable, access))
    if (mayMeet({target, target, true}, *other,
                escapes.isViewedAsBytes(other->variable)))
      names.push_back({other, Proof::None});
  return names;
}

void OtherNames::requireOwnElements(const Object &container) {
  const HostPlace &place = *container.host;
  for (const Object *array :
       candidatesFor(container.variable, HostAccess::Write)) {
    if (array->buffers.empty())
      continue;
    for (const Object *owner = ownerOf(*array); owner; owner = ownerOf(*owner))
      if (isSameType(owner->type, container.type))
        requireApart(container, *owner,
                     place.address() + " != " + owner->host->address());
    if (containerKindOf(container.type) == ContainerKind::Vector &&
        place.isNamed() && array->type.isNull() && !ownerOf(*array) &&
        isSameType(partOf(*array), innermostOf(elementOf(container.type))))
      requireApart(
          container, *array,
          formatv("(__UINTPTR_TYPE__){0} - (__UINTPTR_TYPE__){1}.data()"
                  " >= {1}.size() * sizeof({1}[0])",
                  array->host->start(), place.getText()));
  }
}

} // namespace stencil::frontend
