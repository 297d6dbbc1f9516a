"""A service that keeps one model open: `PLONGE_RUN=runs/facts uvicorn service:app`."""

import os
from typing import Annotated

import plonge
from fastapi import FastAPI, Query, Request
from fastapi.responses import JSONResponse

model = plonge.open(os.environ["PLONGE_RUN"])
app = FastAPI()

Top = Annotated[int, Query(ge=1, le=1000)]


# FastAPI runs these on several threads, which share the model and work side by side.
@app.get("/predict")
def predict(head: str | None = None, relation: str | None = None, tail: str | None = None, top: Top = 10) -> object:
    return model.predict(head=head, relation=relation, tail=tail, top=top).to_dict("records")


@app.get("/similar")
def similar(name: str, top: Top = 10) -> object:
    return model.similar(name, top).to_dict("records")


@app.exception_handler(plonge.Error)
def refuse(_: Request, error: plonge.Error) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 404 if isinstance(error, plonge.UnknownNameError) else 400)
