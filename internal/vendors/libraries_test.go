package vendors

import (
	"testing"

	"github.com/archscan/archscan/arch"
)

func TestLibraryNamed(t *testing.T) {
	for file, want := range map[string]Library{
		"lib/libcublasLt.so.12.9.2.10":          {"cublasLt", arch.NVIDIA, Toolkit, "", false, false, "12.9.2.10"},
		"libcudart-9335f6a2.so.12":              {"cudart", arch.NVIDIA, Toolkit, "", false, false, "12"},
		"libcudart.41118559.so.11.0":            {"cudart", arch.NVIDIA, Toolkit, "", false, false, "11.0"},
		"cudart64_110-0a1b2c3d4e5f.dll":         {"cudart", arch.NVIDIA, Toolkit, "", false, false, "110"},
		"libcublas_static.a":                    {"cublas", arch.NVIDIA, Toolkit, "", false, false, ""},
		"libcudnn_ops.so":                       {"cudnn_ops", arch.NVIDIA, AddOn, "", false, false, ""},
		"nvinfer_plugin_10.dll":                 {"nvinfer_plugin", arch.NVIDIA, AddOn, "", false, false, "10"},
		"libnvinfer_builder_resource_sm90.so":   {"nvinfer_builder_resource_sm90", arch.NVIDIA, AddOn, "", false, false, ""},
		"libcusparseLt.so.0":                    {"cusparseLt", arch.NVIDIA, AddOn, "structured sparsity", false, false, "0"},
		"libnvidia-ml.so.1":                     {"nvidia-ml", arch.NVIDIA, Driver, "", false, false, "1"},
		"libamdhip64.so.7":                      {"amdhip64", arch.AMD, Toolkit, "", false, true, "7"},
		"amdhip64_6.dll":                        {"amdhip", arch.AMD, Toolkit, "", false, true, "6"},
		"hiprtc0602.dll":                        {"hiprtc", arch.AMD, Toolkit, "", false, true, "0602"},
		"libhiprtc_static_kernels.so":           {},
		"libhiprtc.kernels.so":                  {},
		"libhiprtc.so.mine":                     {},
		"librocblas.so.4.kernels.so":            {},
		"libamdhip64.so.6.3.42134-9a63ab0":      {"amdhip64", arch.AMD, Toolkit, "", false, true, "6.3.42134-9a63ab0"},
		"libhiprtc2.so":                         {},
		"libnvrtc.alt.so.12":                    {"nvrtc", arch.NVIDIA, Toolkit, "", false, false, "12"},
		"nvinfer_builder_resource_sm120_10.dll": {"nvinfer_builder_resource_sm120", arch.NVIDIA, AddOn, "", false, false, "10"},
		"libnvidia-egl-gbm.so.1":                {"nvidia-egl-gbm", arch.NVIDIA, Driver, "", false, false, "1"},
		"hiprtc_kernels.so":                     {},
		"libhiprtc_kernels.so":                  {},
		"libnvidia-mine.so":                     {},
		"libcurl.so.4":                          {},
		"libcuml++.so":                          {},
		"libnvinfer_myplugin.so":                {},
		"libnvshmem_ops.so":                     {},
		"cudnn.cpython-311-x86_64-linux-gnu.so": {},
	} {
		if got := LibraryNamed(file); got != want {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}
