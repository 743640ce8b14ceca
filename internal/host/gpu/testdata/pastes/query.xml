<?xml version="1.0" ?>
<nvidia_smi_log>
	<driver_version>550.54.14</driver_version>
	<cuda_version>12.4</cuda_version>
	<gpu id="00000000:00:04.0">
		<product_name>NVIDIA L4</product_name>
	</gpu>
</nvidia_smi_log>
