export default async function caption({ marks }, picture) {
  const notes = Object.assign(document.createElement("q"), { textContent: marks.text ?? "" });
  return { layers: [await picture("page")], notes };
}
