from notify.tenants import Tenant


def headers(tenant: Tenant, to: str) -> dict[str, str]:
    mail = tenant.settings["mail"]
    result = {"From": mail["sender"], "To": to, "Content-Language": tenant.settings["locale"]}
    if mail["copies"]:
        result["Cc"] = ", ".join(mail["copies"])
    return result
