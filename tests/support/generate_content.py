"""Google's generateContent API, which Gemini CLI speaks."""

import json

_USAGE = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
SIDE_REPLY = {"totalTokens": 10, "candidates": [{"content": {"parts": [{"text": "{}"}]}}]}


def _block(part):
    if image := part.get("inlineData"):
        return {"type": "image", "source": {"media_type": image["mimeType"], "data": image["data"]}}
    if result := part.get("functionResponse"):
        text = "\n".join(map(str, result["response"].values()))
        return {"type": "tool_result", "tool_use_id": result["id"], "content": text}
    return {"type": "text", "text": part.get("text", "")}


def as_messages(request):
    messages = [
        {
            "role": "assistant" if each["role"] == "model" else "user",
            "content": list(map(_block, each["parts"])),
        }
        for each in request["contents"]
    ]
    tools = [it for each in request.get("tools", []) for it in each.get("functionDeclarations", [])]
    return {"messages": messages, "tools": tools, "system": request.get("systemInstruction")}


def stream(write, reply, ids):
    def chunk(parts, **more):
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        usage = {"usageMetadata": _USAGE} if more else {}
        write(f"data: {json.dumps({'candidates': [candidate], **usage})}\n\n".encode())

    if reply.text:
        chunk([{"text": reply.text}])
    if reply.gate:
        reply.gate.wait()
    calls = [
        {"functionCall": {"id": f"call_{next(ids)}", "name": tool, "args": arguments}}
        for tool, arguments in reply.calls
    ]
    chunk(calls or [{"text": ""}], finishReason="STOP")
