import threading


def new_lock_each_time():
    def serve(thread, work):
        with threading.Lock():
            return work()

    return serve


WRONG = [
    ("thread_id", lambda customer, tab: customer + tab, "C123"),
    (
        "drafts",
        lambda events: {where["lc_agent_name"]: chunk.text for _, (chunk, where) in events},
        "It is $45.",
    ),
    ("make_server", new_lock_each_time, "at the same time"),
]
ALSO_RIGHT = [("thread_id", lambda customer, tab: f"{customer}/{tab}")]
