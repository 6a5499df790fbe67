# Written by scripts/update_data.py, which keeps what it cannot read. Its sources are in rules.yaml.
1.13.0:
  python: ['3.8', '3.9', '3.10', '3.11']
  companions: {torchvision: 0.14.0, torchaudio: 0.13.0}
  without: {torchvision: ['3.11'], torchaudio: ['3.11']}
  pypi: '11.7'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.6': {cudnn: 8.3.2.44}
    '11.7': {cudnn: 8.5.0.96, lacks: [cufft, curand, cusolver, cusparse, nccl]}
1.13.1:
  python: ['3.8', '3.9', '3.10', '3.11']
  companions: {torchvision: 0.14.1, torchaudio: 0.13.1}
  without: {torchvision: ['3.11'], torchaudio: ['3.11']}
  pypi: '11.7'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.6': {cudnn: 8.3.2.44}
    '11.7': {cudnn: 8.5.0.96, lacks: [cufft, curand, cusolver, cusparse, nccl]}
2.0.0:
  python: ['3.8', '3.9', '3.10', '3.11']
  companions: {torchvision: 0.15.1, torchaudio: 2.0.1}
  pypi: '11.7'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.7': {cudnn: 8.5.0.96}
    '11.8': {cudnn: 8.7.0.84}
2.0.1:
  python: ['3.8', '3.9', '3.10', '3.11']
  companions: {torchvision: 0.15.2, torchaudio: 2.0.2}
  pypi: '11.7'
  wheels:
    cpu: {}
    '11.7': {cudnn: 8.5.0.96}
    '11.8': {cudnn: 8.7.0.84}
2.1.0:
  python: ['3.8', '3.9', '3.10', '3.11']
  companions: {torchvision: 0.16.0, torchaudio: 2.1.0}
  pypi: '12.1'
  conda_forge: [cpu, '11.8']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.7.0.84}
    '12.1': {cudnn: 8.9.2.26}
2.1.1:
  python: ['3.8', '3.9', '3.10', '3.11']
  companions: {torchvision: 0.16.1, torchaudio: 2.1.1}
  pypi: '12.1'
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.7.0.84}
    '12.1': {cudnn: 8.9.2.26}
2.1.2:
  python: ['3.8', '3.9', '3.10', '3.11']
  companions: {torchvision: 0.16.2, torchaudio: 2.1.2}
  pypi: '12.1'
  conda_forge: [cpu, '11.8']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.7.0.84}
    '12.1': {cudnn: 8.9.2.26}
2.2.0:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  companions: {torchvision: 0.17.0, torchaudio: 2.2.0}
  pypi: '12.1'
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.7.0.84}
    '12.1': {cudnn: 8.9.2.26}
2.2.1:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  companions: {torchvision: 0.17.1, torchaudio: 2.2.1}
  pypi: '12.1'
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.7.0.84}
    '12.1': {cudnn: 8.9.2.26}
2.2.2:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  companions: {torchvision: 0.17.2, torchaudio: 2.2.2}
  pypi: '12.1'
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.7.0.84}
    '12.1': {cudnn: 8.9.2.26}
2.3.0:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  companions: {torchvision: 0.18.0, torchaudio: 2.3.0}
  pypi: '12.1'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.7.0.84}
    '12.1': {cudnn: 8.9.2.26}
2.3.1:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  companions: {torchvision: 0.18.1, torchaudio: 2.3.1}
  pypi: '12.1'
  conda_forge: [cpu, '11.8', '12.0']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.7.0.84}
    '12.1': {cudnn: 8.9.2.26}
2.4.0:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  companions: {torchvision: 0.19.0, torchaudio: 2.4.0}
  pypi: '12.1'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.8': {cudnn: 9.1.0.70}
    '12.1': {cudnn: 9.1.0.70}
    '12.4': {cudnn: 9.1.0.70}
2.4.1:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  companions: {torchvision: 0.19.1, torchaudio: 2.4.1}
  pypi: '12.1'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.8': {cudnn: 9.1.0.70}
    '12.1': {cudnn: 9.1.0.70}
    '12.4': {cudnn: 9.1.0.70}
2.5.0:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  companions: {torchvision: 0.20.0, torchaudio: 2.5.0}
  without: {torchvision: ['3.13'], torchaudio: ['3.13']}
  pypi: '12.4'
  wheels:
    cpu: {}
    '11.8': {cudnn: 9.1.0.70}
    '12.1': {cudnn: 9.1.0.70}
    '12.4': {cudnn: 9.1.0.70}
2.5.1:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  companions: {torchvision: 0.20.1, torchaudio: 2.5.1}
  without: {torchvision: ['3.13'], torchaudio: ['3.13']}
  pypi: '12.4'
  conda_forge: [cpu, '11.8', '12.0', '12.6']
  wheels:
    cpu: {}
    '11.8': {cudnn: 9.1.0.70}
    '12.1': {cudnn: 9.1.0.70}
    '12.4': {cudnn: 9.1.0.70}
2.6.0:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  companions: {torchvision: 0.21.0, torchaudio: 2.6.0}
  pypi: '12.4'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.8': {cudnn: 9.1.0.70}
    '12.4': {cudnn: 9.1.0.70}
    '12.6': {cudnn: 9.5.1.17}
2.7.0:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  companions: {torchvision: 0.22.0, torchaudio: 2.7.0}
  pypi: '12.6'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.8': {cudnn: 9.1.0.70}
    '12.6': {cudnn: 9.5.1.17}
    '12.8': {cudnn: 9.7.1.26}
2.7.1:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  companions: {torchvision: 0.22.1, torchaudio: 2.7.1}
  pypi: '12.6'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '11.8': {cudnn: 9.1.0.70}
    '12.6': {cudnn: 9.5.1.17}
    '12.8': {cudnn: 9.7.1.26}
2.8.0:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  companions: {torchvision: 0.23.0, torchaudio: 2.8.0}
  pypi: '12.8'
  conda_forge: [cpu, '12.9']
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '12.8': {cudnn: 9.10.2.21}
    '12.9': {cudnn: 9.10.2.21}
2.9.0:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.24.0, torchaudio: 2.9.0}
  pypi: '12.8'
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '12.8': {cudnn: 9.10.2.21}
    '13.0': {cudnn: 9.13.0.50}
2.9.1:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.24.1, torchaudio: 2.9.1}
  pypi: '12.8'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '12.8': {cudnn: 9.10.2.21}
    '13.0': {cudnn: 9.13.0.50}
2.10.0:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.25.0, torchaudio: 2.10.0}
  pypi: '12.8'
  conda_forge: [cpu, '12.9']
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '12.8': {cudnn: 9.10.2.21}
    '13.0': {cudnn: 9.15.1.9}
2.11.0:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.26.0, torchaudio: 2.11.0}
  pypi: '13.0'
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '12.8': {}
    '12.9': {}
    '13.0': {cudnn: 9.19.0.56}
2.12.0:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.27.0, torchaudio: 2.11.1}
  pypi: '13.0'
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '13.0': {cudnn: 9.20.0.48}
    '13.2': {cudnn: 9.20.0.48}
2.12.1:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.27.1, torchaudio: 2.11.1}
  pypi: '13.0'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '12.9': {}
    '13.0': {cudnn: 9.20.0.48}
    '13.2': {cudnn: 9.20.0.48}
2.13.0:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.28.0, torchaudio: 2.11.1}
  pypi: '13.0'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '12.9': {}
    '13.0': {cudnn: 9.20.0.48}
    '13.2': {cudnn: 9.20.0.48}
2.14.0:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.29.0, torchaudio: 2.11.1}
  pypi: '13.0'
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '13.0': {cudnn: 9.24.0.43}
    '13.2': {cudnn: 9.24.0.43}
2.14.1:
  python: ['3.10', '3.11', '3.12', '3.13', '3.14']
  companions: {torchvision: 0.29.1, torchaudio: 2.11.1}
  pypi: '13.0'
  conda_forge: [cpu]
  wheels:
    cpu: {}
    '12.6': {cudnn: 9.10.2.21}
    '13.0': {cudnn: 9.24.0.43}
    '13.2': {cudnn: 9.24.0.43}
2.15.0:
  python: ['3.11', '3.12', '3.13', '3.14', '3.15']
  companions: {torchvision: 0.29.2, torchaudio: 2.11.1}
  pypi: '13.2'
  wheels:
    cpu: {}
    '13.2': {cudnn: 9.26.0.51, lacks: [curand]}
    '13.4': {}
2.16.0:
  python: ['3.11', '3.12', '3.13', '3.14', '3.15']
  companions: {torchvision: 0.29.2, torchaudio: 2.11.1}
  pypi: '13.2'
  wheels:
    cpu: {}
    '13.2': {cudnn: 9.28.1.4, lacks: [curand]}
