const answer: number = 7;
postMessage(answer); // @post
close();
