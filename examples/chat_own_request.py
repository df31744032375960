"""Memory in a request that you build yourself: `context` before it, and `publish` after it.

export ANTHROPIC_API_KEY=...
python examples/chat_own_request.py
"""

import anthropic

from memline import Memline

with anthropic.Anthropic() as client, Memline(user="example") as memline:
    for message in ("We decided to keep our orders in PostgreSQL.", "Which database holds our orders?"):
        context = memline.context(message, project="shop")
        response = client.messages.create(
            model="claude-sonnet-5-6",
            max_tokens=2048,
            system=f"You help a small team.\n\n{context.system}",
            messages=[{"role": "user", "content": context.user_prefix + message}],
        )
        reply = "".join(block.text for block in response.content if block.type == "text")
        print(f"> {message}\n{reply}")

        said = [{"role": "user", "content": message}, {"role": "assistant", "content": reply}]
        memline.publish({"project": "shop", "messages": said})
        memline.drain()  # Leave this out where workers are running.
