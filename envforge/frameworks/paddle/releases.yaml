# Written by scripts/update_data.py, which keeps what it cannot read. Its sources are in rules.yaml.
2.4.0:
  python: ['3.8', '3.9', '3.10']
  pypi: '10.2'
  wheels:
    '10.2': {cudnn: 7.6.5, lacks: [all]}
    '11.2': {cudnn: 8.2.1, lacks: [all], suffix: .post112}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
2.4.1:
  python: ['3.8', '3.9', '3.10']
  pypi: '10.2'
  wheels:
    '10.2': {cudnn: 7.6.5, lacks: [all]}
    '11.2': {cudnn: 8.2.1, lacks: [all], suffix: .post112}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
2.4.2:
  python: ['3.8', '3.9', '3.10']
  pypi: '10.2'
  wheels:
    '10.2': {cudnn: 7.6.5, lacks: [all]}
    '11.2': {cudnn: 8.2.1, lacks: [all], suffix: .post112}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
2.5.0:
  python: ['3.8', '3.9', '3.10']
  pypi: '11.2'
  wheels:
    '10.2': {cudnn: 7.6.5, lacks: [all], suffix: .post102}
    '11.2': {cudnn: 8.2.1, lacks: [all]}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
    '12.0': {cudnn: 8.9.1, lacks: [all], suffix: .post120}
2.5.1:
  python: ['3.8', '3.9', '3.10', '3.11']
  pypi: '11.8'
  wheels:
    '10.2': {cudnn: 7.6.5, lacks: [all], suffix: .post102}
    '11.2': {cudnn: 8.2.1, lacks: [all], suffix: .post112}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
    '11.8': {cudnn: 8.6.0, lacks: [all]}
    '12.0': {cudnn: 8.9.1, lacks: [all], suffix: .post120}
2.5.2:
  python: ['3.8', '3.9', '3.10', '3.11']
  pypi: '11.8'
  wheels:
    '10.2': {cudnn: 7.6.5, lacks: [all], suffix: .post102}
    '11.2': {cudnn: 8.2.1, lacks: [all], suffix: .post112}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
    '11.8': {cudnn: 8.6.0, lacks: [all]}
    '12.0': {cudnn: 8.9.1, lacks: [all], suffix: .post120}
2.6.0:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  pypi: '11.8'
  wheels:
    '11.2': {cudnn: 8.2.1, lacks: [all], suffix: .post112}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
    '11.8': {cudnn: 8.6.0, lacks: [all]}
    '12.0': {cudnn: 8.9.1, lacks: [all], suffix: .post120}
2.6.1:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  pypi: '11.8'
  wheels:
    '11.2': {cudnn: 8.2.1, lacks: [all], suffix: .post112}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
    '11.8': {cudnn: 8.6.0, lacks: [all]}
    '12.0': {cudnn: 8.9.1, lacks: [all], suffix: .post120}
2.6.2:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12']
  pypi: '11.8'
  wheels:
    cpu: {}
    '11.2': {cudnn: 8.2.1, lacks: [all], suffix: .post112}
    '11.6': {cudnn: 8.4.0, lacks: [all], suffix: .post116}
    '11.7': {cudnn: 8.4.1, lacks: [all], suffix: .post117}
    '11.8': {cudnn: 8.6.0, lacks: [all]}
    '12.0': {cudnn: 8.9.1, lacks: [all], suffix: .post120}
3.0.0:
  python: ['3.8', '3.9', '3.10', '3.11', '3.12', '3.13']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.9.6.50}
    '12.6': {cudnn: 9.5.1.17}
3.1.0:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.9.6.50}
    '12.6': {cudnn: 9.5.1.17}
    '12.9': {cudnn: 9.9.0.52}
3.1.1:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.9.6.50}
    '12.6': {cudnn: 9.5.1.17}
    '12.9': {cudnn: 9.9.0.52}
3.2.0:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.9.6.50}
    '12.6': {cudnn: 9.5.1.17}
    '12.9': {cudnn: 9.9.0.52}
3.2.1:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.9.6.50}
    '12.6': {cudnn: 9.5.1.17}
    '12.9': {cudnn: 9.9.0.52}
3.2.2:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.9.6.50}
    '12.6': {cudnn: 9.5.1.17}
    '12.9': {cudnn: 9.9.0.52}
    '13.0': {}
3.3.0:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.9.6.50}
    '12.6': {cudnn: 9.5.1.17}
    '12.9': {cudnn: 9.9.0.52}
    '13.0': {}
3.3.1:
  python: ['3.9', '3.10', '3.11', '3.12', '3.13']
  wheels:
    cpu: {}
    '11.8': {cudnn: 8.9.6.50}
    '12.6': {cudnn: 9.5.1.17}
    '12.9': {cudnn: 9.9.0.52}
    '13.0': {}
