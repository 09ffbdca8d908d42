"""The studio's addresses: each passes a request to the part that does the job."""

import mimetypes
from pathlib import Path
from typing import Annotated, Any

import pydantic_core
from fastapi import APIRouter, Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

import shapesieve as ss
from shapesieve.apps.studio.folder import Folder
from shapesieve.apps.studio.guard import MAX_UPLOAD_BYTES, Guard
from shapesieve.apps.studio.history import StaleError, WorkHistory
from shapesieve.apps.studio.learner import Learner
from shapesieve.apps.studio.matcher import Matcher
from shapesieve.apps.studio.previews import Pictures
from shapesieve.apps.studio.readers import Readers
from shapesieve.apps.studio.saving import NameTakenError, Saver
from shapesieve.apps.studio.snippets import FIND, READ, snippets
from shapesieve.apps.studio.uploads import receive_upload
from shapesieve.apps.studio.work import Box, Correction, Matching, Point, ReadingSetup, Source, Work

_IN_BODY = Body(embed=True)
Text = Annotated[str, _IN_BODY]
Flag = Annotated[bool, _IN_BODY]


def make_app(folder: Folder, token: str) -> Guard:
    app = FastAPI(openapi_url=None)
    pictures, saver = Pictures(folder), Saver(folder)
    for router in (
        _file_routes(folder, pictures),
        _work_routes(WorkHistory(folder)),
        _matching_routes(folder, Matcher(folder, pictures), saver),
        _reading_routes(folder, Readers(folder, pictures), saver),
    ):
        app.include_router(router, prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it registered as plain text
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))

    @app.exception_handler(ss.ShapesieveError)
    @app.exception_handler(OSError)
    def refuse(_: Request, error: Exception) -> Response:
        conflict = isinstance(error, StaleError | NameTakenError)
        return _json({"error": folder.describe(error)}, 409 if conflict else 400)

    @app.exception_handler(RequestValidationError)
    def refuse_form(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return _json({"error": f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}"}, 422)

    return Guard(app, token)


def _json(value: Any, status: int = 200) -> Response:
    """FastAPI's own encoder would take longer than the search over thousands of points."""
    data = pydantic_core.to_json(value, inf_nan_mode="null", fallback=lambda number: number.item())
    return Response(data, status, media_type="application/json")


def _file_routes(folder: Folder, pictures: Pictures) -> APIRouter:
    router = APIRouter()

    @router.get("/folder")
    def listing() -> Response:
        return _json(folder.listing() | {"upload_limit": MAX_UPLOAD_BYTES})

    @router.post("/upload")
    async def upload(name: str, request: Request) -> Response:
        return _json(await receive_upload(folder, name, request.stream()))

    @router.get("/picture")
    def picture(name: str) -> Response:
        height, width = pictures.pixels(name, colour=True).shape[:2]
        size = {"Image-Size": f"{width} {height}"}
        return Response(pictures.view(name), headers=size, media_type="image/png")

    @router.get("/thumbnail")
    def thumbnail(name: str) -> Response:
        return Response(pictures.thumbnail(name), media_type="image/png")

    @router.post("/crop")
    def crop(image: Text, box: Annotated[Box | None, _IN_BODY] = None) -> Response:
        return _json(pictures.keep_crop(image, box))

    return router


def _work_routes(history: WorkHistory) -> APIRouter:
    router = APIRouter()

    @router.get("/work")
    def snapshot() -> Response:
        return _json(history.snapshot())

    @router.post("/work")
    def commit(work: Work, revision: Text) -> Response:
        return _json(history.commit(work, revision))

    @router.post("/undo")
    def undo(revision: Text) -> Response:
        return _json(history.undo(revision))

    @router.post("/redo")
    def redo(revision: Text) -> Response:
        return _json(history.redo(revision))

    return router


def _matching_routes(folder: Folder, matcher: Matcher, saver: Saver) -> APIRouter:
    router = APIRouter()

    @router.post("/preview")
    def preview(source: Annotated[Source, _IN_BODY]) -> Response:
        return _json(matcher.preview(source))

    @router.post("/find")
    def find(matching: Matching, image: Text, outlines: Flag = False) -> Response:
        return _json(matcher.find(matching, image, outlines))

    @router.post("/explain")
    def explain(matching: Matching, image: Text, at: Annotated[Point, _IN_BODY]) -> Response:
        return _json(matcher.explain(matching, image, at))

    @router.post("/edges")
    def edges(matching: Matching, image: Text, step: Annotated[int, _IN_BODY]) -> Response:
        return _json(matcher.edge_map(matching, image, step))

    @router.post("/survivors")
    def survivors(matching: Matching, image: Text) -> Response:
        return _json(matcher.survivors(matching, image))

    @router.post("/analyze")
    def analyze(matching: Matching, images: Annotated[list[str], _IN_BODY]) -> Response:
        return _json(matcher.analyze(matching, images))

    @router.post("/save-model")
    def save(matching: Matching, image: Text, name: Text, replace: Flag = False) -> Response:
        example, options = folder.path(image), matching.search.keywords()
        saved = saver.save(matcher.model(matching), name, replace)
        return _json({"name": saved.name, **snippets(FIND, saved, example, options)})

    return router


def _reading_routes(folder: Folder, readers: Readers, saver: Saver) -> APIRouter:
    router, learner = APIRouter(), Learner(folder, readers)

    @router.post("/read")
    def read(reading: ReadingSetup, image: Text) -> Response:
        return _json(readers.read(reading, image))

    @router.post("/learn")
    def learn(
        reading: ReadingSetup, corrections: list[Correction], use_left_out: Flag = False
    ) -> None:
        learner.start(reading, corrections, use_left_out)

    @router.get("/activity")
    def activity() -> Response:
        return _json(readers.progress | learner.job)

    @router.post("/end-learning")
    def end_learning() -> None:
        learner.end()

    @router.post("/save-reader")
    def save(reading: ReadingSetup, image: Text, name: Text, replace: Flag = False) -> Response:
        example, options = folder.path(image), reading.scan.keywords()
        saved = saver.save(readers.reader(reading), name, replace)
        return _json({"name": saved.name, **snippets(READ, saved, example, options)})

    return router
