"""memline's chat loop on your own client: memory, the search tool, fallback and publishing.

export ANTHROPIC_API_KEY=...
python examples/chat_loop.py
"""

import anthropic

from memline import Memline

with anthropic.Anthropic() as client, Memline(user="example") as memline:
    # Two separate chats. The second knows what was decided in the first.
    for message in ("We decided to keep our orders in PostgreSQL.", "Which database holds our orders?"):
        with memline.chat(client=client, project="shop", system="You help a small team.") as chat:
            print(f"> {message}")
            chat.send(message, on_text=lambda piece: print(piece, end="", flush=True))
            print()
