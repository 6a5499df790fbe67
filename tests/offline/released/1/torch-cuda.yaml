python: 3.11
torch: 2.6.0
cuda: {version: 12.4, archs: [8.0, 9.0]}
cudnn: 9
