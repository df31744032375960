"""A chat service with a memory for each user. Run it with `uvicorn examples.chat_service:app`.

It needs ANTHROPIC_API_KEY. The X-User header stands in for your own sign-in.
"""

from contextlib import asynccontextmanager
from typing import Annotated
from uuid import UUID

from anthropic import AsyncAnthropic
from fastapi import FastAPI, Header, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from memline import AsyncMemline, InvalidInputError

User = Annotated[str, Header(alias="X-User")]


class Chat(BaseModel):
    id: UUID
    messages: list[dict] = Field(min_length=1)


@asynccontextmanager
async def lifespan(app):
    # While this is open, published chats are read in the background.
    async with AsyncMemline() as memline, AsyncAnthropic() as claude:
        yield {"memline": memline, "claude": claude}


app = FastAPI(lifespan=lifespan)


@app.exception_handler(InvalidInputError)
async def refuse(request, error):
    return JSONResponse({"detail": str(error)}, 422)


@app.post("/chat")
async def reply(chat: Chat, user: User, request: Request):
    memline = request.state.memline
    context = await memline.context(chat.messages[-1], user=user)
    answer = await request.state.claude.messages.create(
        model=memline.settings.chat_model,
        max_tokens=1024,
        system=f"You are a helpful assistant.\n\n{context.system}",
        messages=chat.messages,
    )
    await memline.publish({"conversation_id": chat.id, "messages": [*chat.messages, answer]}, user=user)
    return {"reply": "".join(block.text for block in answer.content if block.type == "text")}


@app.delete("/me")
async def delete_my_data(user: User, request: Request):
    return await request.state.memline.forget_user(user)
