onmessage = ({ data }) => {
  postMessage(data.trim()); // @tidy
};
