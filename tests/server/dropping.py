def drop(tab, target, *paths):
    """Files and folders from the disk, as the desktop drops them."""
    box = target.bounding_box(timeout=60_000)
    place = {"x": box["x"] + 8, "y": box["y"] + 8}
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    session = tab.context.new_cdp_session(tab)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "data": data, **place})
