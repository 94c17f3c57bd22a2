"""SASRec (Kang and McAuley 2018), with the softmax over all items as its loss."""
