project('opencl-headers', 'c', version: '2024.10.24', license: 'Apache-2.0')

opencl_headers_dep = declare_dependency(include_directories: '.')
