"""`drift`: whether a release resembles the mock that its model was trained on."""
