"""The entities and documents that context draws on."""

from memline import Document, Entity
from memline.domain.events import OptionalId
from memline.server.api.bodies import Body, Text
from memline.server.api.caller import Caller, keyed_router

router = keyed_router()


class NewEntities(Body):
    """Names with their descriptions. A name that is there already gets the new description."""

    entities: dict[Text, Text]
    project: OptionalId = None


class NewDocument(Body):
    """A text to digest. It replaces a document of that name."""

    name: Text
    text: Text
    project: OptionalId = None
    markdown: bool = True


@router.post("/entities")
def add_entities(body: NewEntities, caller: Caller) -> int:
    """Store entities, all or none, and give how many were new or changed."""
    return caller.memline.add_entities(**caller.arguments(body))


@router.get("/entities")
def entities(caller: Caller, project: OptionalId = None) -> list[Entity]:
    """Entities by name. With a project: that project's and the user-wide ones."""
    return caller.memline.entities(user=caller.user(), project=project)


@router.delete("/entities/{name:path}", status_code=204)
def remove_entities(name: Text, caller: Caller, project: OptionalId = None) -> None:
    """Remove an entity of the project, or a user-wide one."""
    caller.memline.remove_entities([name], user=caller.user(), project=project)


@router.post("/documents", status_code=201)
def add_document(body: NewDocument, caller: Caller) -> Document:
    """Digest a text into a summary, conclusions and passages."""
    return caller.memline.add_document(**caller.arguments(body))


@router.get("/documents")
def documents(caller: Caller, project: OptionalId = None) -> list[Document]:
    """Documents, latest first. With a project: that project's and the user-wide ones."""
    return caller.memline.documents(user=caller.user(), project=project)


@router.delete("/documents/{name:path}", status_code=204)
def remove_document(name: Text, caller: Caller, project: OptionalId = None) -> None:
    """Remove a document of the project, or a user-wide one."""
    caller.memline.remove_document(name, user=caller.user(), project=project)
