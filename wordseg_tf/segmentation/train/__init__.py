"""What the training and the scoring of every segmenter share."""
