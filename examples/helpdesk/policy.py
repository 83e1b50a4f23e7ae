from everthread import Request


def thread_access(request: Request) -> bool | None:
    """Add two rules to the built-in ones, which apply wherever this returns nothing."""
    thread, user = request.thread, request.user
    if thread is None or user is None:
        return None
    # Staff do not approve their own refunds.
    if request.approving:
        return thread.owner != user.id
    # Nobody deletes a thread that is on hold, and only an administrator may change it or lift the hold.
    is_barred = request.action == "delete" or (request.action == "update" and not user.admin)
    return False if is_barred and "legal-hold" in thread.tags else None
