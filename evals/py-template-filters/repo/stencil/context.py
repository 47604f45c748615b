from stencil.errors import TemplateError


def look_up(data: object, path: list[str]) -> object:
    for name in path:
        if not isinstance(data, dict) or name not in data:
            raise TemplateError(f"no value for {'.'.join(path)}")
        data = data[name]
    return data
