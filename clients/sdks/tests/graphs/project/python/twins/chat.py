"""A chat. "Ask first" in a message makes it ask.

"Sort first" makes a model call whose reply stays out of the state, and "Think first" one that is also tagged nostream.
"Draft first" makes it drop one reply, and put the words of the next into a message of its own. "Answer twice" makes two
calls at once, and "Answer again" one after the other.
"Sum up" puts a summary in the place of the earlier messages.
"""

from langchain_core.messages import RemoveMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

model = ChatOpenAI(model="m", stream_usage=True, max_retries=0)


class Chat(MessagesState):
    answer: str


def confirm(state):
    return {"answer": interrupt("Shall I go on?") if "Ask first" in state["messages"][-1].text else "none"}


async def reply(state):
    prompt = [("system", f"The answer is {state['answer']}."), *state["messages"]]
    if "Sort first" in state["messages"][-1].text:
        await model.ainvoke(prompt)
    if "Think first" in state["messages"][-1].text:
        await model.ainvoke(prompt, {"tags": ["nostream"]})
    if "Sum up" in state["messages"][-1].text:
        summed_up = [RemoveMessage("__remove_all__"), ("user", "A summary."), state["messages"][-1]]
        return {"messages": [*summed_up, await model.ainvoke(prompt)]}
    if "Answer again" in state["messages"][-1].text:
        return {"messages": [await model.ainvoke(prompt), await model.ainvoke(prompt)]}
    if "Answer twice" in state["messages"][-1].text:
        return {"messages": await model.abatch([prompt, prompt])}
    if "Draft first" in state["messages"][-1].text:
        await model.ainvoke(prompt)
        return {"messages": [("assistant", (await model.ainvoke(prompt)).text)]}
    return {"messages": [await model.ainvoke(prompt)]}


graph = StateGraph(Chat).add_sequence([confirm, reply]).add_edge(START, "confirm").compile()
