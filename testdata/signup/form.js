const tidier = new Worker("/tidy.js");

document.forms[0].onsubmit = (event) => {
  event.preventDefault();
  const name = event.target.who.value;
  tidier.postMessage(name); // @submit
};

tidier.onmessage = async ({ data }) => {
  const { status } = await fetch("/users", { method: "POST", body: JSON.stringify({ name: data }) }); // @post
  location.href = "/welcome"; // @answered
};
