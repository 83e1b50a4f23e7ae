"""The types that Everthread hands to your code. A worker provides this module, so it needs no install."""

from ._attachment import Attachment
from ._checks import Turn, TurnCall, TurnMessage
from ._context import Context, Signal
from ._hooks import AfterTool, BeforeModel, BeforeTool, Event, ModelMessage, ModelRequest, ToolCall
from ._http import Request, Response
from ._link import ContextError
from ._records import Child, Effect, Feedback, File, Message, MessagePage, Status, Thread, User
from ._workflow import WorkflowContext

__all__ = [
    "AfterTool",
    "Attachment",
    "BeforeModel",
    "BeforeTool",
    "Child",
    "Context",
    "ContextError",
    "Effect",
    "Event",
    "Feedback",
    "File",
    "Message",
    "MessagePage",
    "ModelMessage",
    "ModelRequest",
    "Request",
    "Response",
    "Signal",
    "Status",
    "Thread",
    "ToolCall",
    "Turn",
    "TurnCall",
    "TurnMessage",
    "User",
    "WorkflowContext",
]
