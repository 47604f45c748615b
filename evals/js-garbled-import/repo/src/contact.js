export function parseContact(line) {
  const [name, email = ""] = line.split("\t");
  return { name: name.trim().normalize("NFC"), email: email.trim().toLowerCase() };
}
